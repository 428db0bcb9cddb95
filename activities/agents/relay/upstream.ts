import { createSecureContext } from 'node:tls';
import type { Dispatcher, RequestInit, Response } from 'undici';
import { messageOf } from '../../failures.ts';
import { targetOfUrl } from '../../network/allowlist.ts';
import { upstreamFor } from '../../network/upstream.ts';
import type { Environment } from '../../process/environment.ts';
import { trustedBy } from '../../validation/certificates.ts';
import { Refusal } from './guard.ts';

export interface Upstream {
  /** Follows no redirect, which would take the key along. */
  fetch(url: URL, init: RequestInit): Promise<Response>;
  close(): Promise<void>;
}

/** The way to the model: through the company's proxy, if there is one, and with all that this machine trusts. */
export function openUpstream(env: Environment): Upstream {
  const byOrigin = new Map<string, Promise<Dispatcher>>();
  return {
    async fetch(url, init) {
      const dispatcher = byOrigin.get(url.origin) ?? dispatcherFor(url, proxyFor(url, env), env);
      byOrigin.set(url.origin, dispatcher);
      const { fetch } = await import('undici');
      return fetch(url, { ...init, dispatcher: await dispatcher, redirect: 'manual' });
    },
    async close() {
      for (const dispatcher of byOrigin.values()) await (await dispatcher).destroy();
    },
  };
}

/** The address of a route. A base URL keeps its query, which some gateways need. */
export function urlBelow(base: { variable: string; url: string }, path: string): URL {
  const url = URL.parse(base.url);
  if (url === null || !/^https?:$/.test(url.protocol)) {
    throw new Refusal(400, `${base.variable} is not an http or https URL. Correct it, and restart Pawl.`);
  }
  const root = url.pathname.replace(/\/+$/, '');
  url.pathname = (path.startsWith('/v1/') ? root.replace(/\/v1$/, '') : root) + path;
  return url;
}

/** As for Claude Code, HTTP_PROXY serves HTTPS too, and a SOCKS proxy in ALL_PROXY is meant for other programs. */
function proxyFor(url: URL, env: Environment): URL | null {
  const target = targetOfUrl(url);
  const all = env.all_proxy || env.ALL_PROXY;
  const usable = all?.startsWith('socks') ? { ...env, all_proxy: '', ALL_PROXY: '' } : env;
  const by = (scheme: 'http' | 'https'): URL | null => target && upstreamFor(usable, scheme, target);
  try {
    return url.protocol === 'https:' ? (by('https') ?? by('http')) : by('http');
  } catch (error) {
    throw new Refusal(400, `The model is out of reach: ${messageOf(error)}. Correct it, and restart Pawl.`);
  }
}

async function dispatcherFor(url: URL, proxy: URL | null, env: Environment): Promise<Dispatcher> {
  const { Agent, ProxyAgent } = await import('undici');
  const isSecure = [url.protocol, proxy?.protocol].includes('https:');
  const tls = isSecure ? { secureContext: createSecureContext({ ca: await trustedBy(env) }) } : {};
  // A model may think for long, and the turn has limits of its own.
  const patient = { headersTimeout: 0, bodyTimeout: 0 };
  return proxy === null
    ? new Agent({ ...patient, connect: tls })
    : new ProxyAgent({ ...patient, uri: proxy.href, proxyTls: tls, requestTls: tls });
}
