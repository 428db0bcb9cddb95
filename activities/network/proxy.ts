import type { LookupAddress } from 'node:dns';
import { lookup as systemLookup } from 'node:dns/promises';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as httpRequest,
  type Server,
  type ServerResponse,
} from 'node:http';
import { isIP, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../failures.ts';
import type { Environment } from '../process/environment.ts';
import { splice } from '../process/forward.ts';
import {
  allowlist,
  authorityOf,
  isLoopback,
  isPublic,
  parseTarget,
  type Target,
  targetOfUrl,
} from './allowlist.ts';
import { peekGreeting } from './server-name.ts';
import { askUpstream, direct, tunnel, upstreamFor } from './upstream.ts';

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;

/** May give a stream to use in the place of the connection to an allowed host. `dial` opens a real one. */
export type Intercept = (target: Target, dial: () => Promise<Duplex>) => Duplex | null;

export interface ProxySettings {
  /** Patterns, as in the config. */
  hosts: readonly string[];
  /** Pawl's own, which may name a company's proxy. */
  env: Environment;
  onRefused(target: Target): void;
  intercept?: Intercept;
  lookup?: (host: string) => Promise<LookupAddress[]>;
}

class Refusal extends Error {}

interface Route {
  upstream: URL | null;
  dial: () => Promise<Duplex>;
}

/** An HTTP proxy that leads to the allowed hosts and no others. It does not listen yet. */
export function createProxy(settings: ProxySettings): Server {
  const { env, intercept, lookup = (host) => systemLookup(host, { all: true }) } = settings;
  const reachOf = allowlist(settings.hosts);

  function refuse(target: Target, why: string): Refusal {
    settings.onRefused(target);
    return new Refusal(`Pawl refused the connection to ${authorityOf(target)}: ${why}.`);
  }

  async function routeTo(target: Target, scheme: 'http' | 'https'): Promise<Route> {
    const reach = reachOf(target);
    // Before any look-up, since a name can carry data out to its DNS server.
    if (reach === 'refused') throw refuse(target, 'pawl.yaml does not allow that host');
    const upstream = upstreamFor(env, scheme, target);
    const host = isLoopback(target.host) ? 'localhost' : target.host;
    let addresses: LookupAddress[] = [];
    if (!upstream) addresses = await lookup(host);
    // Behind a company's proxy, often only its own names resolve.
    else if (reach === 'public') addresses = await lookup(host).catch(() => []);
    if (reach === 'public' && !addresses.every(({ address }) => isPublic(address)))
      throw refuse(target, 'its address is private, so pawl.yaml must allow it by name');
    return { upstream, dial: () => (upstream ? tunnel(upstream, target) : direct(target, addresses)) };
  }

  async function connect(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const target = parseTarget(request.url ?? '');
    if (target === null) return void client.end('HTTP/1.1 400 CONNECT needs a host and a port\r\n\r\n');
    const route = await routeTo(target, 'https');
    const far = intercept?.(target, route.dial) ?? (await route.dial());
    if (client.destroyed) return void far.destroy();
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    client.unshift(head);
    if (isIP(target.host) || isLoopback(target.host)) return splice(client, far);

    // In some protocols the server speaks first.
    far.on('error', () => client.destroy()).pipe(client);
    const greeting = await peekGreeting(client);
    const named = greeting.isTls ? parseTarget(`${greeting.serverName ?? ''}:${target.port}`) : target;
    const isAllowed = named !== null && reachOf(named) !== 'refused';
    if (named !== null && !isAllowed) settings.onRefused(named);
    far.unpipe(client);
    if (isAllowed && !client.destroyed) return splice(client, far);
    far.destroy();
    client.destroy();
  }

  async function pass(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url ?? '');
    const target = url?.protocol === 'http:' ? targetOfUrl(url) : null;
    if (!url || !target)
      return void response.writeHead(400).end('This is a proxy. It takes http:// URLs, and CONNECT.\n');
    const { upstream, dial } = await routeTo(target, 'http');
    // The client's own Host could name another site at that address.
    const headers = { ...endToEnd(request.headers), host: url.host };
    const { method } = request;
    const path = url.pathname + url.search;
    const own = intercept?.(target, dial);
    let onward;
    if (upstream && !own) {
      // Few proxies let CONNECT reach port 80.
      onward = askUpstream(upstream, { method, path: url.origin + path, headers });
    } else {
      const far = own ?? (await dial());
      onward = httpRequest({ method, path, headers, createConnection: () => far as Socket });
    }
    const answered = new Promise<IncomingMessage>((resolve, reject) =>
      onward.on('response', resolve).on('error', reject),
    );
    if (response.destroyed) onward.destroy();
    response.on('close', () => onward.destroy());
    request.pipe(onward);
    const answer = await answered;
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
    pipeline(answer, response, () => {});
  }

  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    pass(request, response).catch((error: unknown) => {
      const { status, text } = answerTo(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
    });
  });
  return server.on('connect', (request: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on('error', () => {});
    connect(request, client, head).catch((error: unknown) => {
      const { status, text } = answerTo(error);
      // Most clients show only this line.
      client.end(`HTTP/1.1 ${status} ${text}\r\nConnection: close\r\n\r\n`, () => client.destroy());
    });
  });
}

function answerTo(error: unknown): { status: number; text: string } {
  if (error instanceof Refusal) return { status: 403, text: error.message };
  const cause = error instanceof AggregateError ? (error.errors[0] as unknown) : error;
  return {
    status: 502,
    text: `Pawl's proxy could not connect: ${messageOf(cause).replaceAll(/\s+/g, ' ')}.`,
  };
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
