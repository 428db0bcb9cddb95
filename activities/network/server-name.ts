import { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';

const TLS_HANDSHAKE = 0x16;
const LONGEST_HELLO = 64 * 1024;

export type Greeting = { isTls: false } | { isTls: true; serverName: string | null };

/**
 * Reads how a client opens its connection, and puts those bytes back. One address of a CDN serves many owners' hosts,
 * and it is the name in the TLS handshake that picks among them.
 */
export function peekGreeting(client: Duplex): Promise<Greeting> {
  return new Promise((resolve) => {
    let seen = Buffer.alloc(0);
    let parser: { input: Duplex; tls: TLSSocket } | undefined;
    let isDone = false;
    function done(greeting: Greeting): void {
      if (isDone) return;
      isDone = true;
      client.off('data', read).off('end', end).off('close', end).pause();
      if (!client.readableEnded) client.unshift(seen);
      setImmediate(() => parser?.tls.destroy());
      resolve(greeting);
    }
    const end = (): void => done(parser ? { isTls: true, serverName: null } : { isTls: false });
    function read(chunk: Buffer): void {
      seen = Buffer.concat([seen, chunk]);
      if (seen[0] !== TLS_HANDSHAKE || seen.length > LONGEST_HELLO) return end();
      if (!parser) {
        // Node's own TLS reads the hello, however it is cut. What it answers goes nowhere.
        const input = new Duplex({ read() {}, write: (_chunk, _encoding, next) => next() });
        const SNICallback = (serverName: string): void => done({ isTls: true, serverName });
        parser = { input, tls: new TLSSocket(input, { isServer: true, SNICallback }) };
        parser.tls.on('error', end).on('_tlsError', end);
      }
      parser.input.push(chunk);
    }
    client.on('data', read).on('end', end).on('close', end).resume();
  });
}
