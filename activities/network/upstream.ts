import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { BlockList, connect, isIP, type LookupFunction, type Socket } from 'node:net';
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
  throw new Error(`this machine's ${scheme.toUpperCase()}_PROXY is not an http:// or https:// URL`);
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

/** The options of a request that goes to the company's proxy. */
export function viaUpstream(proxy: URL): { send: typeof httpRequest; headers: Record<string, string> } {
  const user = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  return {
    send: proxy.protocol === 'https:' ? httpsRequest : httpRequest,
    headers: proxy.username ? { 'proxy-authorization': `Basic ${Buffer.from(user).toString('base64')}` } : {},
  };
}

export async function tunnel(proxy: URL, target: Target): Promise<Socket> {
  const { send, headers } = viaUpstream(proxy);
  const path = authorityOf(target);
  const servername = isIP(proxy.hostname) ? '' : proxy.hostname;
  const options = { method: 'CONNECT', path, headers: { ...headers, host: path }, agent: false, servername };
  const request = send(proxy.origin, options).end();
  const [{ statusCode }, socket, head] = (await within(request, 'connect')) as [
    IncomingMessage,
    Socket,
    Buffer,
  ];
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
  await within(socket, 'connect');
  return socket;
}

async function within(source: Socket | ReturnType<typeof httpRequest>, event: string): Promise<unknown[]> {
  const timer = setTimeout(() => source.destroy(new Error('no answer in 30 seconds')), CONNECT_MS);
  return once(source, event).finally(() => clearTimeout(timer));
}
