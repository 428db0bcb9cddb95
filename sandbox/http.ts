import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import rawBody from 'raw-body';

export interface Request {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

export type Answer = Reply | 'hang up';
export type Handler = (request: Request) => Promise<Answer>;

export interface Listener {
  url: string;
  serve(handler: Handler): void;
  close(): Promise<void>;
}

const BODY_LIMIT = '100mb';

export function json(status: number, value: unknown, headers: Record<string, string> = {}): Reply {
  return {
    status,
    headers: { 'content-type': 'application/json; charset=utf-8', ...headers },
    body: JSON.stringify(value),
  };
}

/** An empty body reads as `{}`, and a broken one as `undefined`. */
export function parseJson(body: Buffer): unknown {
  try {
    return body.length === 0 ? {} : JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

/** Binds first and takes its handler later, since each service puts its own URL in its replies. */
export async function listen(): Promise<Listener> {
  // Closing idle connections would race with a client's next call: a fault that nobody asked for.
  const server = createServer({ keepAliveTimeout: 0 }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    serve(handler) {
      server.on('request', (incoming, outgoing) => {
        const { method = 'GET', headers } = incoming;
        void rawBody(incoming, { limit: BODY_LIMIT })
          .then((body) => handler({ method, url: new URL(url + incoming.url), headers, body }))
          .catch((error: Error & { status?: number }) =>
            json(error.status ?? 500, { message: `The sandbox failed: ${error.message}` }),
          )
          .then((answer) => {
            if (answer === 'hang up') outgoing.destroy();
            else outgoing.writeHead(answer.status, answer.headers).end(answer.body);
          });
      });
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
