import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseJson, type Reply } from '../http.ts';
import type { Script } from '../model/index.ts';
import type { CloudAgent, CloudRun } from './agent.ts';
import { type Cloud, refusal, route } from './routes.ts';

/** Strikes once, at the next call that matches `METHOD /path`. With `lost reply` the call is carried out first. */
export interface CursorFault {
  call: RegExp;
  answer: 'lost reply' | { status: number; code: string };
}

export interface CursorStandIn {
  /** The values for `CURSOR_BACKEND_URL` and `CURSOR_API_KEY`. */
  url: string;
  apiKey: string;
  /** Set an agent's `state` to archive or delete it. */
  agents: ReadonlyMap<string, CloudAgent>;
  faults: CursorFault[];
  close(): Promise<void>;
}

/**
 * Serves Cursor's cloud agents API on loopback. `cloneUrl` stands for each repo's URL, where git needs a token.
 * It ignores idempotency keys, since nothing says how long the real service keeps them.
 */
export async function startCursor(options: { script: Script; cloneUrl?: string }): Promise<CursorStandIn> {
  const cloud: Cloud = {
    ...options,
    folder: await mkdtemp(join(tmpdir(), 'pawl-cursor-')),
    agents: new Map(),
  };
  const apiKey = `key_${randomBytes(20).toString('hex')}`;
  const faults: CursorFault[] = [];

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', headers } = request;
    const url = new URL(request.url ?? '/', 'http://127.0.0.1');
    const body = parseJson(await buffer(request));
    if (headers.authorization !== `Bearer ${apiKey}`) return reply(response, refusal(401, 'unauthorized'));
    const index = faults.findIndex(({ call }) => call.test(`${method} ${url.pathname}`));
    const fault = index === -1 ? undefined : faults.splice(index, 1)[0]?.answer;
    if (typeof fault === 'object') return reply(response, refusal(fault.status, fault.code));
    const answer = route(cloud, method, url, body);
    if (fault === 'lost reply') response.destroy();
    else if ('events' in answer) stream(response, answer, Number(headers['last-event-id'] ?? 0));
    else reply(response, answer);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error: unknown) =>
      reply(response, refusal(400, 'validation_error', String(error))),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    apiKey,
    agents: cloud.agents,
    faults,
    async close() {
      const runs = [...cloud.agents.values()].flatMap((agent) => agent.runs);
      for (const { stop } of runs) stop.abort();
      await Promise.all(runs.map(({ ended }) => ended));
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
      await rm(cloud.folder, { recursive: true, force: true });
    },
  };
}

function reply(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, headers).end(body);
}

function stream(response: ServerResponse, run: CloudRun, lastId: number): void {
  let id = lastId;
  const flush = (): void => {
    for (const { name, data } of run.events.slice(id)) {
      id += 1;
      response.write(`id: ${id}\nevent: ${name}\ndata: ${JSON.stringify(data)}\n\n`);
    }
    if (run.status !== 'RUNNING') response.end();
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  run.news.on('event', flush);
  response.once('close', () => run.news.off('event', flush));
  flush();
}
