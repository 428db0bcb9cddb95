// Confined processes load this file too, so it imports nothing of Pawl's.
import { once } from 'node:events';
import { connect, createServer, type ListenOptions, type NetConnectOpts, type Server } from 'node:net';
import type { Duplex } from 'node:stream';

/** A server that passes each connection on. `open` may put something in between. */
export function forwarder(to: NetConnectOpts, open = (dial: () => Duplex): Duplex => dial()): Server {
  const dial = (): Duplex => connect({ ...to, allowHalfOpen: true, noDelay: true });
  return createServer({ allowHalfOpen: true, noDelay: true }, (near) => splice(near, open(dial)));
}

/** Resolves once it listens. */
export async function forward(from: ListenOptions, to: NetConnectOpts): Promise<void> {
  await once(forwarder(to).listen({ ...from, backlog: 4_096 }), 'listening');
}

/** Each gets what the other sends, and neither outlives a fault of the other. */
export function splice(near: Duplex, far: Duplex): void {
  for (const [from, to] of [
    [near, far],
    [far, near],
  ] as const) {
    from.on('error', () => to.destroy()).pipe(to);
    // After an orderly end, the other may still have data to send.
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  }
}

export function socketName(port: number): string {
  return `${port}.sock`;
}
