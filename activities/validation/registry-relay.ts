import {
  Agent,
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request as httpRequest,
  type ServerResponse,
} from 'node:http';
import { isIP } from 'node:net';
import { type Duplex, duplexPair } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { connect, TLSSocket } from 'node:tls';
import { callbackify } from 'node:util';
import { messageOf } from '../failures.ts';
import { isLoopback, type Target, targetOfUrl } from '../network/allowlist.ts';
import type { Intercept } from '../network/proxy.ts';
import type { Certificates } from './certificates.ts';

/** Any other header may be logged, or shown to someone. */
const CREDENTIAL_HEADER = /(authorization|token|api|api-?key)$/;
/** A range or an encoding would hide a secret in the answer, and an override would turn a read into a write. */
const DROPPED = /^(connection|keep-alive|upgrade|expect|range|accept-encoding|x-.*method.*)$/;
/** A shorter value turns up in ordinary packages. */
const MIN_SCANNED_LENGTH = 8;

export interface HeldSecret {
  /** What the process has in its place. */
  placeholder: string;
  value: string;
  /** The only places that it is sent to. */
  registries: readonly URL[];
}

type Dial = () => Promise<Duplex>;

/** Answers in the place of each secret's registries, and passes reads on to them with the placeholders replaced. */
export function relayTo(secrets: readonly HeldSecret[], certificates: Certificates | null): Intercept {
  return (target, dial) => {
    const registry = secrets.flatMap((secret) => secret.registries).find((one) => isAt(one, target));
    if (registry === undefined) return null;
    const own = secrets.filter(({ registries }) =>
      registries.some(({ origin }) => origin === registry.origin),
    );
    // The registry's own scheme counts, so no client can have the secret sent in the clear.
    const tls = registry.protocol === 'https:' ? certificates : null;
    const agent = agentOver(tls ? secured(dial, targetOfUrl(registry) ?? target, tls) : dial);
    const server = createServer((request, response) => {
      pass(request, response, { registry, secrets: own, agent }).catch((error: unknown) => {
        if (response.headersSent) response.destroy();
        else response.writeHead(502).end(`Pawl could not read from ${registry.host}: ${messageOf(error)}\n`);
      });
    });

    const [near, far] = duplexPair();
    near.on('close', () => far.destroy());
    far.on('close', () => {
      agent.destroy();
      if (!far.writableEnded) near.destroy();
    });
    server.emit('connection', tls ? new TLSSocket(far, { isServer: true, secureContext: tls.own }) : far);
    return near;
  };
}

function isAt(registry: URL, { host, port }: Target): boolean {
  const at = targetOfUrl(registry);
  return at?.port === port && (at.host === host || (isLoopback(at.host) && isLoopback(host)));
}

function secured(dial: Dial, { host }: Target, { trusted }: Certificates): Dial {
  return async () =>
    connect({
      socket: await dial(),
      host,
      servername: isIP(host) ? undefined : host,
      secureContext: trusted,
    });
}

function agentOver(dial: Dial): Agent {
  const createConnection = callbackify((_options: unknown) => dial());
  return Object.assign(new Agent({ keepAlive: true, maxSockets: 1 }), { createConnection });
}

async function pass(
  request: IncomingMessage,
  response: ServerResponse,
  { registry, secrets, agent }: { registry: URL; secrets: readonly HeldSecret[]; agent: Agent },
): Promise<void> {
  const { method = '' } = request;
  const { pathname, search } = new URL(request.url ?? '', registry);
  const isRead =
    ['GET', 'HEAD'].includes(method) ||
    // Many a server would take a write under a path or a query that only ends like git's fetch.
    (method === 'POST' &&
      search === '' &&
      pathname.endsWith('/git-upload-pack') &&
      request.headers['content-type'] === 'application/x-git-upload-pack-request');
  const headers: OutgoingHttpHeaders = {};
  for (const [name, given] of Object.entries(request.headers)) {
    if (DROPPED.test(name)) continue;
    const real =
      typeof given === 'string' && CREDENTIAL_HEADER.test(name) ? withSecrets(given, secrets) : given;
    if (isRead || real === given) headers[name] = real;
  }
  // The client's own Host could name another site at that address.
  headers.host = registry.host;
  const onward = httpRequest({ agent, method, path: pathname + search, headers });
  const answered = new Promise<IncomingMessage>((resolve, reject) =>
    onward.on('response', resolve).on('error', reject),
  );
  response.on('close', () => response.writableFinished || onward.destroy());
  request.pipe(onward);

  const answer = await answered;
  const spellings = secrets.flatMap(spellingsOf);
  refuseEcho(Buffer.from(answer.rawHeaders.join('\n')), spellings);
  const {
    connection: _connection,
    'keep-alive': _keepAlive,
    'accept-ranges': _ranges,
    ...rest
  } = answer.headers;
  response.writeHead(answer.statusCode ?? 502, rest);
  await pipeline(answer, (chunks) => withoutEcho(chunks, spellings), response);
}

function withSecrets(header: string, secrets: readonly HeldSecret[]): string {
  const decoded = (text: string): string => Buffer.from(text, 'base64').toString();
  const replaced = (text: string): string =>
    secrets.reduce(
      (rest, { placeholder, value }) =>
        // npm's `_password` is given in base64, and sent decoded.
        rest.split(placeholder).join(value).split(decoded(placeholder)).join(decoded(value)),
      text,
    );
  const direct = replaced(header);
  const basic = /^basic (.+)$/i.exec(header)?.[1];
  if (direct !== header || basic === undefined) return direct;
  const pair = replaced(decoded(basic));
  return pair === decoded(basic) ? header : `Basic ${Buffer.from(pair).toString('base64')}`;
}

/** As it is, in a URL, and in base64 after a name of any length. One that is base64 itself also counts decoded. */
function spellingsOf({ value }: HeldSecret): Buffer[] {
  const plain = [Buffer.from(value), Buffer.from(value, 'base64')];
  const encoded = plain.flatMap((bytes) =>
    [0, 1, 2].map((from) => bytes.toString('base64', from, bytes.length - ((bytes.length - from) % 3))),
  );
  return [...plain, ...[encodeURIComponent(value), ...encoded].map((text) => Buffer.from(text))].filter(
    ({ length }) => length >= MIN_SCANNED_LENGTH,
  );
}

/** Some registries have a route that tells a client its own credentials. */
function refuseEcho(bytes: Buffer, spellings: readonly Buffer[]): void {
  if (spellings.some((one) => bytes.includes(one))) throw new Error('Its answer holds the secret.');
}

async function* withoutEcho(
  chunks: AsyncIterable<Buffer>,
  spellings: readonly Buffer[],
): AsyncIterable<Buffer> {
  const longest = Math.max(0, ...spellings.map(({ length }) => length));
  let held = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([held, chunk]);
    refuseEcho(bytes, spellings);
    const safe = Math.max(0, bytes.length - longest);
    held = bytes.subarray(safe);
    yield bytes.subarray(0, safe);
  }
  yield held;
}
