import { isIP } from 'node:net';
import { listOf, text } from './values.ts';

export interface HostPattern {
  /** In the form that a URL gives it, without an IPv6 address's brackets. It may be `*`, or start with `*.`. */
  host: string;
  /** Null stands for every port. */
  port: number | null;
}

const PATTERN = /^(\*\.)?([^\s:/\\?#@*[\]]+|\[[\da-f:.]+\]|\*)(?::(\d{1,5}))?$/i;
const NAME = /^(?=.{1,253}$)[\w-]{1,63}(\.[\w-]{1,63})*$/;

/** Null unless it is a host or a wildcard, with or without a port. */
export function parseHostPattern(pattern: string): HostPattern | null {
  const [, wildcard = '', written, digits] = PATTERN.exec(pattern) ?? [];
  const port = digits === undefined ? null : Number(digits);
  if (written === undefined || port === 0 || (port ?? 0) > 65_535) return null;
  if (written === '*') return wildcard ? null : { host: '*', port };
  // A URL has one spelling for an address, and for a name in any alphabet.
  const host = URL.parse(`http://${written}`)?.hostname.replaceAll(/^\[|[\].]$/g, '') ?? '';
  return (isIP(host) ? !wildcard : NAME.test(host)) ? { host: wildcard + host, port } : null;
}

/** Hosts that a confined process may reach. */
export const hostsSchema = listOf(
  text.refine(
    (pattern) => parseHostPattern(pattern) !== null,
    "must be a host with no https:// and no path, such as api.example.com, '*.example.com' or localhost:5432",
  ),
).default([]);
