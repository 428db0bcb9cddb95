import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import type { AddressInfo, Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Isolation, OpenPort } from './confinement.ts';

/** Above the ports that Linux hands out, and that repos like to use. */
const PORTS = { proxy: 61_080, model: 61_081 };
/** A socket's whole path may have only 103 bytes. */
const LONGEST_TMPDIR = 70;
/** Each holds two of Pawl's file descriptors. */
const MAX_CONNECTIONS = 1_024;

export interface ListeningPort extends OpenPort {
  /** Stops the server, and cuts its connections. */
  close(): Promise<void>;
}

/**
 * Starts a server of Pawl's for the confinements that list it in `ports`. `wanted` is its port on a loopback of their
 * own. On the machine's it gets a free one, which other users can reach too.
 */
export async function openPort(
  isolation: Pick<Isolation, 'kind'>,
  server: Server,
  wanted: keyof typeof PORTS | number = 'model',
): Promise<ListeningPort> {
  server.maxConnections ??= MAX_CONNECTIONS;
  const connections = new Set<Socket>();
  server.on('connection', (socket) => connections.add(socket.on('close', () => connections.delete(socket))));
  const folder = isolation.kind === 'bubblewrap' ? await socketFolder() : null;
  const socket = folder && join(folder, 'socket');
  async function close(): Promise<void> {
    server.close();
    for (const connection of connections) connection.destroy();
    if (folder) await rm(folder, { recursive: true, force: true });
  }
  const address = socket ? { path: socket } : { host: '127.0.0.1', port: 0 };
  await once(server.listen({ ...address, backlog: 4_096 }), 'listening');
  // A connection that cannot be accepted must not end Pawl.
  server.on('error', () => {});
  if (socket) return { port: typeof wanted === 'number' ? wanted : PORTS[wanted], socket, close };
  return { port: (server.address() as AddressInfo).port, socket, close };
}

/** Only this user can enter it. */
export function socketFolder(): Promise<string> {
  return mkdtemp(join(Buffer.byteLength(tmpdir()) > LONGEST_TMPDIR ? '/tmp' : tmpdir(), 'pawl-port-'));
}
