import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import { lendKeys } from '../../../activities/agents/relay/keys.ts';
import { loadPrices } from '../../../activities/agents/relay/prices.ts';
import { type RelaySetup, withRelay } from '../../../activities/agents/relay/relay.ts';
import type { Counted } from '../../../activities/agents/relay/tally.ts';
import { NO_TOKENS } from '../../../activities/agents/relay/usage.ts';
import { createIsolation } from '../../../activities/process/isolation.ts';
import { createRedactor } from '../../../activities/secrets/redactor.ts';
import { certify } from '../../../activities/validation/certificates.ts';

const KEY = 'sk-dummy-planted0123456789';
const MESSAGES = '/anthropic/v1/messages';
const RESPONSES = '/openai/responses';
const CHAT = '/openai/chat/completions';
const isolation = await createIsolation({ mode: 'off', hidden: [] });

const servers: Server[] = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

async function listen(server: Server) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

type Reply = (response: ServerResponse) => unknown;
const lines = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const stream = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const json = (body: object) => (response: ServerResponse) => response.end(JSON.stringify(body));

interface Call {
  method?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}
type Ask = (path: string, body?: object | string, call?: Call) => Promise<Response>;

/** One turn of a relay in front of a server that gives every request the same reply. */
async function turn(
  reply: Reply,
  work: (ask: Ask, variables: Record<string, string>) => Promise<unknown>,
  more: { env?: (port: number) => Record<string, string>; passEnv?: string[] } = {},
) {
  const got: { url?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const port = await listen(
    createServer((request, response) => {
      void text(request).then(
        (body) => (got.push({ url: request.url, headers: request.headers, body }), reply(response)),
      );
    }),
  );
  const env = {
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}/gateway/`,
    OPENAI_API_KEY: KEY,
    OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1?api-version=1`,
    ...more.env?.(port),
  };
  const saved: Counted[] = [];
  const notes: string[] = [];
  const setup: RelaySetup = {
    keys: lendKeys(env, undefined, ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', ...(more.passEnv ?? [])]),
    env,
    isolation,
    redactor: createRedactor([{ name: 'KEY', value: KEY }]),
    spend: { costUsd: 0, inputTokens: 0, outputTokens: 0 },
    allows: () => true,
    save: async (counted) => void saved.push(counted),
    alive() {},
    note: (note) => notes.push(note),
  };
  await withRelay(setup, ({ ports, variables: { passed } }) => {
    const ask: Ask = (path, body = {}, { method = 'POST', headers, signal } = {}) =>
      fetch(`http://127.0.0.1:${ports[0]!.port}${path}`, {
        method,
        signal,
        redirect: 'manual',
        headers: {
          ...(path.startsWith('/openai')
            ? { authorization: `Bearer ${passed.OPENAI_API_KEY}` }
            : { 'x-api-key': passed.ANTHROPIC_API_KEY! }),
          ...headers,
        },
        ...(method === 'POST' && {
          body: typeof body === 'string' ? body : JSON.stringify({ model: 'claude-haiku-4-5', ...body }),
        }),
      });
    return work(ask, passed);
  });
  return { got, notes, spend: saved.at(-1)?.spend, answeredBy: saved.at(-1)?.answeredBy };
}

describe('what reaches the model', () => {
  test('a request goes to the base URL with the key, and without what Pawl does not know', async () => {
    const headers = { 'anthropic-beta': 'new', 'anthropic-workspace-id': 'other', 'x-gateway-host': 'other' };
    const { got, notes } = await turn(json({}), async (ask) => {
      await ask(`${MESSAGES}?beta=true`, { max_tokens: 5, novelty: 1 }, { headers });
      await ask('/openai/models?to=other', {}, { method: 'GET' });
    });
    expect(got).toMatchObject([
      { url: '/gateway/v1/messages?beta=true', headers: { 'x-api-key': KEY, 'anthropic-beta': 'new' } },
      { url: '/v1/models?api-version=1', headers: { authorization: `Bearer ${KEY}` } },
    ]);
    expect(JSON.parse(got[0]!.body)).toEqual({ model: 'claude-haiku-4-5', max_tokens: 5 });
    expect(JSON.stringify(got)).not.toMatch(/other|placeholder/);
    expect(notes).toEqual([expect.stringContaining('"novelty"')]);
  });

  test("only this turn's placeholder is a key, and only for its own API", async () => {
    let earlier = '';
    await turn(json({}), async (_ask, variables) => (earlier = variables.ANTHROPIC_API_KEY!));
    const { got } = await turn(json({}), async (ask, variables) => {
      const keys = ['', earlier, 'sk-another', variables.OPENAI_API_KEY!].map((key) => ({
        'x-api-key': key,
      }));
      for (const headers of [...keys, { authorization: 'Bearer sk-another' }]) {
        expect((await ask(MESSAGES, {}, { headers })).status).toBe(401);
      }
    });
    expect(got).toEqual([]);
  });

  const block = (content: object) => ({ messages: [{ role: 'user', content: [content] }] });
  const address = 'http://127.0.0.1:1/page';
  test.each<[string, object | string, string]>([
    ['/anthropic/v1/files', {}, 'is not served'],
    [`${MESSAGES}/batches`, {}, 'is not served'],
    ['/openai/files', {}, 'is not served'],
    ['/openai/responses%2f..%2ffiles', {}, 'is not served'],
    [MESSAGES, 'not JSON', 'must be a JSON object'],
    [MESSAGES, { tools: [{ type: 'web_fetch_20250910' }] }, 'web_fetch'],
    [MESSAGES, { tools: [{ type: 'code_execution_20250825' }] }, 'code_execution'],
    [MESSAGES, { mcp_servers: [{ url: address }] }, 'mcp_servers'],
    [
      MESSAGES,
      block({ type: 'tool_addition', tool: { definition: { type: 'web_search_20250305' } } }),
      'web_search',
    ],
    [
      MESSAGES,
      block({ type: 'tool_result', content: [{ type: 'image', source: { url: address } }] }),
      '`url`',
    ],
    [`${MESSAGES}/count_tokens`, block({ type: 'document', source: { file_id: 'file_1' } }), 'file_id'],
    [MESSAGES, `{"model":"m","system":${'['.repeat(40)}${']'.repeat(40)}}`, 'nested only'],
    [RESPONSES, { tools: [{ type: 'mcp' }] }, 'mcp'],
    [
      RESPONSES,
      { input: [{ tools: [{ type: 'namespace', tools: [{ type: 'web_search' }] }] }] },
      'web_search',
    ],
    [RESPONSES, { input: [{ content: [{ type: 'input_file', file_url: address }] }] }, 'file_url'],
    [RESPONSES, { background: true }, 'background'],
    [RESPONSES, { prompt: { id: 'stored' } }, 'prompt'],
    [CHAT, block({ type: 'image_url', image_url: { url: address } }), '`url`'],
    [CHAT, { model: 'gpt-5-search-api' }, 'searches the web'],
  ])('%s refuses %j', async (path, body, why) => {
    const { got, notes } = await turn(json({}), async (ask) =>
      expect(await (await ask(path, body)).text()).toContain(why),
    );
    expect(got).toEqual([]);
    expect(notes).toEqual([expect.stringContaining(why)]);
  });

  test("the agent's own tools and data may speak of addresses, and pictures go inline", async () => {
    const schema = { properties: { url: { default: address }, tools: { type: 'array' } } };
    const { got } = await turn(json({}), async (ask) => {
      const call = block({ type: 'tool_use', input: { url: address, tools: [{ type: 'saw' }] } });
      await ask(MESSAGES, { tools: [{ name: 'Get', input_schema: schema }], ...call });
      await ask(CHAT, {
        model: 'nousresearch/hermes-4',
        tools: [{ type: 'function', function: { parameters: schema } }],
        ...block({ image_url: { url: 'data:image/png;base64,AA' } }),
      });
    });
    expect(got).toHaveLength(2);
  });

  test.each([
    ['/anthropic/messages', ''],
    ['/anthropic/messages', '/v1'],
    [MESSAGES, '/v1/'],
  ])('%s is served with a base URL that ends in "%s"', async (path, end) => {
    const env = (port: number) => ({ ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}${end}` });
    expect((await turn(json({}), (ask) => ask(path), { env })).got).toMatchObject([{ url: '/v1/messages' }]);
  });

  test("a program's own name for the base URL is where its key goes", async () => {
    const { got } = await turn(json({}), (ask) => ask(CHAT), {
      env: (port) => ({ OPENAI_API_BASE: `http://127.0.0.1:${port}/local` }),
      passEnv: ['OPENAI_API_BASE'],
    });
    expect(got).toMatchObject([{ url: '/local/chat/completions' }]);
  });

  test("the company's proxy is used, and its own certificate is trusted", async () => {
    const folder = mkdtempSync(join(tmpdir(), 'pawl-relay-'));
    const company = await certify(['127.0.0.2'], folder, { PATH: process.env.PATH });
    const tunnels: unknown[] = [];
    let modelPort = 0;
    const proxy = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      const opened = new TLSSocket(socket, { isServer: true, secureContext: company.own }).on(
        'error',
        () => {},
      );
      opened.pipe(connect(modelPort, '127.0.0.1').on('error', () => {})).pipe(opened);
    });
    const HTTPS_PROXY = `127.0.0.1:${await listen(proxy)}`;
    const through = (trust: object) =>
      turn(json({}), (ask) => ask(MESSAGES), {
        // Only 127.0.0.1 itself goes around a proxy.
        env: (port) => ({
          HTTPS_PROXY,
          ANTHROPIC_BASE_URL: `https://127.0.0.2:${(modelPort = port)}`,
          ...trust,
        }),
      });
    const trusting = await through({ SSL_CERT_FILE: company.env.SSL_CERT_FILE });
    rmSync(folder, { recursive: true });
    expect([tunnels, trusting.got.length]).toEqual([[`127.0.0.2:${modelPort}`], 1]);
    expect(await through({})).toMatchObject({ got: [], notes: [expect.stringContaining('certificate')] });
  });

  test('a proxy that is none is named', async () => {
    const env = (port: number) => ({
      HTTPS_PROXY: 'socks4://127.0.0.1:1',
      ANTHROPIC_BASE_URL: `https://127.0.0.2:${port}`,
    });
    const { notes } = await turn(json({}), (ask) => ask(MESSAGES), { env });
    expect(notes).toEqual([expect.stringContaining('set HTTPS_PROXY to an http:// or https:// URL')]);
  });

  test('a base URL that is none is named', async () => {
    const { notes } = await turn(json({}), (ask) => ask(MESSAGES), {
      env: () => ({ ANTHROPIC_BASE_URL: 'nonsense' }),
    });
    expect(notes).toEqual([expect.stringContaining('ANTHROPIC_BASE_URL is not an http or https URL')]);
  });
});

describe('what comes back', () => {
  test('a failure keeps its status and its time to wait, but not the key', async () => {
    const reply: Reply = (response) =>
      response.writeHead(429, { 'retry-after': '7', 'x-key': KEY }).end(`Slow down, ${KEY}`);
    const { spend } = await turn(reply, async (ask) => {
      const answer = await ask(MESSAGES);
      expect([
        answer.status,
        answer.headers.get('retry-after'),
        answer.headers.get('x-key'),
        await answer.text(),
      ]).toEqual([429, '7', null, 'Slow down, [redacted KEY]']);
    });
    expect(spend).toBeUndefined();
  });

  test('a redirect is not followed', async () => {
    const { got, notes } = await turn(
      (response) => response.writeHead(307, { location: '/elsewhere' }).end(),
      (ask) => ask(MESSAGES),
    );
    expect([got.length, notes]).toEqual([1, [expect.stringContaining('redirect')]]);
  });

  const begun = { type: 'response.created', response: { model: 'gpt-5.5', usage: null } };
  const completed = {
    type: 'response.completed',
    response: { usage: { input_tokens: 1000, output_tokens: 100 } },
  };

  test('an answer streams, and is counted exactly though the agent hangs up and its turn ends', async () => {
    let answering: ServerResponse;
    const { spend, answeredBy } = await turn(
      (response) => (answering = stream(response)).write(lines(begun)),
      async (ask) => {
        const reader = (await ask(RESPONSES)).body!.getReader();
        expect(Buffer.from((await reader.read()).value).toString()).toBe(lines(begun));
        await reader.cancel();
        setTimeout(() => answering.end(lines(completed)), 50);
      },
    );
    expect([answeredBy, spend]).toEqual([
      'gpt-5.5',
      { costUsd: expect.closeTo(0.008, 9), inputTokens: 1000, outputTokens: 100 },
    ]);
  });

  test('an answer that never ends is cut off, and estimated from the one before it', async () => {
    const replies: Reply[] = [
      (response) => stream(response).end(lines(begun, completed)),
      (response) => stream(response).write(lines(begun, { delta: 'four'.repeat(50) })),
    ];
    const { spend } = await turn(
      (response) => replies.shift()!(response),
      async (ask) => {
        await (await ask(RESPONSES, { input: '' })).text();
        await (await ask(RESPONSES, { input: 'four'.repeat(200) })).body!.getReader().read();
      },
    );
    // 1,000 cached at $0.50, 200 more at $5, and 50 written at $30.
    expect(spend).toEqual({
      costUsd: expect.closeTo(0.008 + 0.003, 9),
      inputTokens: 2200,
      outputTokens: 150,
    });
  });

  test('a chat stream is made to tell its usage, which the agent is spared', async () => {
    const words = { model: 'gpt-5.5', choices: [{ delta: { content: 'Grüße' } }], usage: null };
    const usage = {
      prompt_tokens: 1000,
      prompt_tokens_details: { cached_tokens: 800 },
      completion_tokens: 10,
    };
    const { got, spend } = await turn(
      (response) => stream(response).end(lines(words, { choices: [], usage })),
      async (ask) => expect(await (await ask(CHAT, { stream: true })).text()).toBe(`${lines(words)}\n`),
    );
    expect(got[0]!.body).toContain('"include_usage":true');
    expect(spend?.costUsd).toBeCloseTo(0.001 + 0.0004 + 0.0003, 9);
  });

  test("an hour's cache, a compaction and a second model each have their price", async () => {
    const long = { cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 1000 } };
    const iterations = [
      { input_tokens: 1000, output_tokens: 0 },
      { model: 'claude-opus-4-5', ...long, output_tokens: 100 },
    ];
    const { spend } = await turn(json({ model: 'claude-haiku-4-5', usage: { ...long, iterations } }), (ask) =>
      ask(MESSAGES),
    );
    expect(spend).toEqual({
      costUsd: expect.closeTo(0.001 + 0.01 + 0.0025, 9),
      inputTokens: 2000,
      outputTokens: 100,
    });
  });
});

test.each([
  ['claude-opus-5-6', 0.4],
  ['claude-sonnet-5-6', 0.2],
  ['claude-sonnet-4-5-20250929', 0.3],
  ['anthropic/claude-sonnet-4.5', 0.3],
  ['gpt-6.1-sol', 0.2],
  ['house-1-2026-01-31', 0.07],
  ['text-embedding-3-small', 0.002],
  ['claude-haiku-4-5', 0],
  ['claude-opus-99', null],
  ['constructor', null],
])('100,000 tokens into %s cost %s', async (model, cost) => {
  const prices = await loadPrices({
    'house-1': { input: 0.7, output: 1 },
    'claude-haiku-4-5': { input: 0, output: 0 },
  });
  expect(prices(model, { ...NO_TOKENS, input: 100_000 })).toEqual(
    cost === null ? null : expect.closeTo(cost, 9),
  );
});
