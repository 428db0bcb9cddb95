import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import {
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request as httpRequest,
  type RequestOptions,
} from 'node:http';
import { request as httpsRequest } from 'node:https';
import { BlockList, connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { Environment } from '../process/environment.ts';
import { authorityOf, familyOf, isLoopback, type Target } from './allowlist.ts';

const CONNECT_MS = 30_000;

/** The company's proxy that this machine would use for the target, if any. */
export function upstreamFor(env: Environment, scheme: 'http' | 'https', target: Target): URL | null {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const proxy = read(`${scheme}_proxy`) || read('all_proxy');
  const exempt = (read('no_proxy') ?? '').toLowerCase().split(/[\s,]+/);
  if (!proxy || isLoopback(target.host) || exempt.some((entry) => exempts(entry, target))) return null;
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error(
    `set ${scheme.toUpperCase()}_PROXY to an http:// or https:// URL, as Pawl speaks to no other proxy`,
  );
}

function exempts(entry: string, { host, port }: Target): boolean {
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (isIP(network) && isIP(host)) {
    const range = new BlockList();
    range.addSubnet(network, Number(bits), familyOf(network));
    return range.check(host, familyOf(host));
  }
  const name = entry.replace(/^\*?\./, '');
  return name === '*' || [host, `${host}:${port}`].some((one) => one === name || one.endsWith(`.${name}`));
}

/** Starts a request to the company's proxy. */
export function askUpstream(
  proxy: URL,
  { headers, ...options }: Pick<RequestOptions, 'method' | 'path'> & { headers: OutgoingHttpHeaders },
): ClientRequest {
  const user = `${unescape(proxy.username)}:${unescape(proxy.password)}`;
  const login = proxy.username
    ? { 'proxy-authorization': `Basic ${Buffer.from(user).toString('base64')}` }
    : {};
  // Node would take the name for TLS from the Host header.
  const servername = isIP(proxy.hostname) ? '' : proxy.hostname;
  const send = proxy.protocol === 'https:' ? httpsRequest : httpRequest;
  return send(proxy.origin, { ...options, headers: { ...headers, ...login }, agent: false, servername });
}

export async function tunnel(proxy: URL, target: Target): Promise<Socket> {
  const path = authorityOf(target);
  const request = askUpstream(proxy, { method: 'CONNECT', path, headers: { host: path } }).end();
  const [{ statusCode }, socket, head] = (await connected(request)) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`this machine's own proxy answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

/** Connects to these very addresses, since a second look-up could give others than those that were checked. */
export async function direct(target: Target, addresses: LookupAddress[]): Promise<Socket> {
  const lookup: LookupFunction = (_host, _options, answer) => process.nextTick(answer, null, addresses);
  const socket = connect({ ...target, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
  await connected(socket);
  return socket;
}

async function connected(source: Socket | ClientRequest): Promise<unknown[]> {
  const timer = setTimeout(() => source.destroy(new Error('no answer in 30 seconds')), CONNECT_MS);
  return once(source, 'connect').finally(() => clearTimeout(timer));
}
