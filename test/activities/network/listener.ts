import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo, ListenOptions } from 'node:net';

/** A web server on loopback that lasts for one test, and remembers who came. */
export function listeners() {
  const closers: (() => void)[] = [];
  afterEach(() => closers.splice(0).forEach((close) => close()));
  return async (
    where: ListenOptions = {},
    answer: RequestListener = (_, reply) => reply.end('reached\n'),
  ) => {
    const seen = { connections: 0, requests: [] as IncomingMessage[] };
    const server = createServer(answer)
      .on('connection', () => seen.connections++)
      .on('request', (request) => seen.requests.push(request));
    await once(server.listen(where.path ? where : { host: '127.0.0.1', port: 0, ...where }), 'listening');
    closers.push(() => server.close().closeAllConnections());
    const { address, port } = server.address() as AddressInfo;
    return { server, seen, port, host: `${address}:${port}` };
  };
}

export const GET = 'curl --silent --fail --max-time 20';
