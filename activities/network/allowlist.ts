import { BlockList, isIP } from 'node:net';
import { parseHostPattern } from '../../config/network.ts';
import { LOOPBACK_NAMES } from '../process/environment.ts';

export interface Target {
  host: string;
  port: number;
}

/** Hosts where anyone can put a server or read a log, such as github.com, are left out. */
export const REGISTRIES = [
  ['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io', 'nodejs.org'],
  ['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ['index.crates.io', 'static.crates.io', 'static.rust-lang.org', 'proxy.golang.org', 'sum.golang.org'],
  ['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  ['rubygems.org', 'index.rubygems.org', 'api.nuget.org', 'repo.packagist.org', 'repo.hex.pm', 'pub.dev'],
].flatMap((hosts) => hosts.map((host) => `${host}:443`));

const NOT_PUBLIC = new BlockList();
for (const range of [
  ['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'],
  ['192.0.0.0/24', '192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3'],
  ['::/96', '64:ff9b::/32', '2002::/16', 'fc00::/7', 'fe80::/9', 'ff00::/8'],
].flat()) {
  const [network = '', bits] = range.split('/');
  NOT_PUBLIC.addSubnet(network, Number(bits), familyOf(network));
}

/** `public` is for a host that only a wildcard covers: whoever holds its name can point it at this network. */
export type Reach = 'anywhere' | 'public' | 'refused';

export function allowlist(patterns: readonly string[]): (target: Target) => Reach {
  const parsed = patterns.flatMap((pattern) => parseHostPattern(pattern) ?? []);
  return ({ host, port }) => {
    const hosts = parsed.filter((pattern) => (pattern.port ?? port) === port).map((pattern) => pattern.host);
    if (hosts.some((one) => one === host || (isLoopback(one) && isLoopback(host)))) return 'anywhere';
    return hosts.some((one) => one.startsWith('*') && host.endsWith(one.slice(1))) ? 'public' : 'refused';
  };
}

/** Null unless it is one host with a port. */
export function parseTarget(authority: string): Target | null {
  const { host = '*', port = null } = parseHostPattern(authority) ?? {};
  return host.startsWith('*') || port === null ? null : { host, port };
}

export function targetOfUrl({ hostname, port, protocol }: URL): Target | null {
  return parseTarget(`${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`);
}

export function authorityOf({ host, port }: Target): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

export function isLoopback(host: string): boolean {
  return LOOPBACK_NAMES.includes(host);
}

export function isPublic(address: string): boolean {
  return !NOT_PUBLIC.check(address, familyOf(address));
}

export function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}
