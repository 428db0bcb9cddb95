import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import type { Isolation, OpenPort } from './confinement.ts';

export interface ListeningPort extends OpenPort {
  /** Stops the server, and cuts its connections. */
  close(): Promise<void>;
}

/** Starts a server of Pawl's for the confinements that list it in `ports`. */
export async function openPort(_isolation: Pick<Isolation, 'kind'>, server: Server): Promise<ListeningPort> {
  const connections = new Set<Socket>();
  server.on('connection', (socket) => connections.add(socket.on('close', () => connections.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    socket: null,
    async close() {
      server.close();
      for (const socket of connections) socket.destroy();
    },
  };
}
