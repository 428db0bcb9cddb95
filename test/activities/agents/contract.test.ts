import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { identify } from '../../../activities/process/identity.ts';
import { isolatedTest, LINEAR_KEY, MODEL_KEY, never, site } from './site.ts';

type Site = Awaited<ReturnType<typeof site>>;

const HANG = 'echo $$ > starting; mv starting pid; sleep 300';
/** The first try edits and hangs. A later one tells whether the first is still at work. */
const HANG_ONCE = `
if [ -f pid ]; then
  command -v ps > /dev/null || echo This test needs ps.
  case "$(ps -o stat= -p "$(cat pid)")" in *[RSD]*) echo crowded;; *) echo alone;; esac
else echo first >> edits; ${HANG}; fi`;

const alive = async (pawl: Site) => (await identify(Number(pawl.read('pid')))) !== null;

async function workerInMidTurn(pawl: Site, key: string) {
  const { dataDir, env, settings } = pawl;
  const setup = { dataDir, env, settings, request: pawl.request('', { key }), prompt: HANG_ONCE };
  const program = fileURLToPath(new URL('doomed-worker.mjs', import.meta.url));
  const worker = spawn(process.execPath, [program, JSON.stringify(setup)], {
    env: { PATH: process.env.PATH, HOME: pawl.root },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(worker, 'exit');
  const kill = () => (worker.kill('SIGKILL'), exited);
  pawl.afterwards(kill);
  await pawl.appears('pid');
  return { kill };
}

/** The scripted model charges the same for each answer. A command tells nothing. */
function spendOf(provider: string, answers: number) {
  if (provider === 'command') return { costUsd: null, inputTokens: null, outputTokens: null };
  return { costUsd: expect.any(Number), inputTokens: 1000 * answers, outputTokens: 100 * answers };
}

describe.each(['command', 'claude'] as const)('the %s agent', (provider) => {
  test('edits the workspace, goes on in its thread, and has its usage counted once', async () => {
    const pawl = await site(provider);
    const first = await pawl.turn('echo one > a.txt; echo noted > ~/memory; echo Done.', { key: 'build' });
    expect(first).toMatchObject({ outcome: 'replied', summary: 'Done.', provider });
    expect(first.threadUsage).toEqual({ ...spendOf(provider, 2), turns: 1 });
    expect(readdirSync(pawl.workspace)).toEqual(['a.txt']);

    const second = await pawl.restart().runTurn(pawl.request('cat ~/memory', { resume: true }), never);
    expect(second.summary).toBe('noted');
    expect(second.threadUsage).toEqual({ ...spendOf(provider, 4), turns: 2 });
    expect(
      (await pawl.transcript()).filter(
        ({ type, turnKey }) => turnKey === 'build' && !type.startsWith('tool_'),
      ),
    ).toMatchObject([
      { version: 1, type: 'turn_start', task: 'build', subject: 'ENG-1', retry: false },
      { type: 'prompt', text: expect.stringContaining('echo one') },
      { type: 'assistant', text: expect.stringContaining('Done.') },
      { type: 'turn_end', outcome: 'replied' },
    ]);
  });

  test('a finished turn is answered from the journal, after a restart too', async () => {
    const pawl = await site(provider);
    const first = await pawl.turn('echo ran >> runs; echo BLOCKED: Which currency?', { key: 'k' });
    const prompt = () => Promise.reject(new Error('Nothing had to be sent.'));
    expect(await pawl.restart().runTurn(pawl.request('', { key: 'k', prompt }), never)).toEqual(first);
    expect(first).toMatchObject({ outcome: 'blocked', summary: 'Which currency?' });
    expect(await pawl.agents.replyOf('k')).toBe('BLOCKED: Which currency?');
    expect(await pawl.agents.replyOf('another')).toBeNull();
    expect(pawl.read('runs')).toBe('ran\n');
  });

  test('a thread that is gone is reported, and its replacement may use the same key', async () => {
    const pawl = await site(provider);
    expect((await pawl.turn('touch sent', { key: 'k', resume: true })).outcome).toBe('thread_lost');
    expect(pawl.has('sent')).toBe(false);
    expect((await pawl.turn('echo new', { key: 'k', threadId: randomUUID() })).summary).toBe('new');
  });

  test('replies in the shape of a schema', async () => {
    const replySchema = { type: 'object', properties: { type: { type: 'string' } }, required: ['type'] };
    const pawl = await site(provider, {
      script: ({ toolResults }) => ({
        tool: 'StructuredOutput',
        input: { type: toolResults.length === 0 ? 7 : 'object' },
      }),
    });
    await pawl.turn('cat "$PAWL_REPLY_SCHEMA"', { key: 'k', access: 'read', replySchema });
    expect(JSON.parse((await pawl.agents.replyOf('k'))!)).toMatchObject({ type: 'object' });
  });

  test('a cancelled turn is over when it throws, and its retry goes on', async () => {
    const pawl = await site(provider);
    const cancel = new AbortController();
    const turn = pawl.turn(HANG_ONCE, { key: 'k' }, cancel.signal);
    await pawl.appears('pid');
    const reason = new Error('A person moved the issue.');
    cancel.abort(reason);
    await expect(turn).rejects.toBe(reason);
    expect(await alive(pawl)).toBe(false);

    const retry = await pawl.turn(HANG_ONCE, { key: 'k' });
    expect(retry).toMatchObject({ summary: 'alone', threadUsage: { ...spendOf(provider, 3), turns: 1 } });
  });

  test('an agent that runs out of time is stopped', async () => {
    const pawl = await site(provider, {
      script: () => new Promise(() => {}),
      settings: { timeoutMs: 1_000 },
    });
    expect(await pawl.turn('sleep 300')).toMatchObject({
      outcome: 'timed_out',
      summary: expect.stringContaining('1 second'),
    });
  });

  test('what an agent leaves in the background ends with its turn', async () => {
    const pawl = await site(provider);
    await pawl.turn('sleep 300 > /dev/null 2>&1 & echo $! > pid; echo started');
    expect(await alive(pawl)).toBe(false);
  });

  test('after kill -9 of the worker, one agent works at a time and the edits are kept', async () => {
    const pawl = await site(provider);
    await (await workerInMidTurn(pawl, 'k')).kill();
    expect(await alive(pawl)).toBe(true);

    const prompt = async () => ((await alive(pawl)) ? 'echo asked too early' : HANG_ONCE);
    const retry = await pawl.turn('', { key: 'k', prompt });
    expect(retry).toMatchObject({ outcome: 'replied', summary: 'alone', threadUsage: { turns: 1 } });
    expect(pawl.read('edits')).toBe('first\n');
    const prompts = (await pawl.transcript()).filter((event) => event.type === 'prompt');
    expect(prompts.at(-1)).toMatchObject({ text: expect.stringContaining('interrupted') });
  });

  test('secrets reach neither the agent nor anything that Pawl keeps of the turn', async () => {
    const pawl = await site(provider, { env: { NPM_TOKEN: 'passed', UNLISTED: 'withheld' } });
    pawl.write('leak', `${LINEAR_KEY} ${MODEL_KEY}`);
    const result = await pawl.turn(
      `env > seen; cat leak; head -c 9 leak >&2; sleep 0.05; tail -c +10 leak >&2 # ${LINEAR_KEY}`,
      { key: 'k', passEnv: ['NPM_TOKEN'] },
    );
    expect(pawl.read('seen')).toContain('NPM_TOKEN=passed');
    expect(pawl.read('seen')).not.toMatch(/planted|withheld/);
    expect(result.summary).toContain('[redacted LINEAR_API_KEY] [redacted ANTHROPIC_API_KEY]');
    expect(JSON.stringify([result, await pawl.agents.replyOf('k'), await pawl.transcript()])).not.toMatch(
      /planted|lin_api/,
    );
  });

  isolatedTest('under isolation it cannot read .env or write outside its workspace and caches', async () => {
    const pawl = await site(provider, { isolated: true });
    const { root, dataDir, gitDir } = pawl;
    mkdirSync(join(root, 'cache'));
    writeFileSync(join(gitDir, 'HEAD'), 'main');
    writeFileSync(join(dataDir, 'private'), 'private');
    const { outcome } = await pawl.turn(
      `cat ${root}/.env ${dataDir}/private ${gitDir}/HEAD > seen; touch ${root}/out ${gitDir}/out ${root}/cache/in; echo done`,
      { caches: [join(root, 'cache')] },
    );
    expect(outcome).toBe('replied');
    expect(pawl.read('seen')).toBe('main');
    expect([`${root}/out`, `${gitDir}/out`, `${root}/cache/in`].map(existsSync)).toEqual([
      false,
      false,
      true,
    ]);
    expect(readdirSync(pawl.workspace)).toEqual(['seen']);
  });

  isolatedTest(
    'under isolation a cancelled turn is over when it throws, and its spend still counts',
    async () => {
      const pawl = await site(provider, { isolated: true });
      const cancel = new AbortController();
      const prompt = 'if [ -f began ]; then echo again; else touch began; sleep 300; fi';
      const turn = pawl.turn(prompt, { key: 'k' }, cancel.signal);
      await pawl.appears('began');
      cancel.abort(new Error('Cancelled.'));
      await expect(turn).rejects.toThrow('Cancelled.');
      expect(await pawl.turn(prompt, { key: 'k' })).toMatchObject({
        summary: 'again',
        threadUsage: spendOf(provider, 3),
      });
    },
  );

  isolatedTest('a read-only turn reads the workspace and cannot change it', async () => {
    const file = () => join(pawl.workspace, 'a.txt');
    const pawl = await site(provider, {
      isolated: true,
      script: ({ toolResults }) =>
        [
          { tool: 'Read', input: { file_path: file() } },
          { tool: 'Write', input: { file_path: file(), content: 'changed' } },
        ][toolResults.length] ?? { text: toolResults[0]! },
    });
    pawl.write('a.txt', 'original');
    expect((await pawl.turn('echo changed > a.txt; cat a.txt', { access: 'read' })).summary).toContain(
      'original',
    );
    expect(readFileSync(file(), 'utf8')).toBe('original');
  });
});

describe('strays', () => {
  test("a living worker's agent is left alone, and is ended once that worker is dead", async () => {
    const pawl = await site('command');
    const worker = await workerInMidTurn(pawl, 'k');
    await pawl.agents.endAllStrays();
    await expect(pawl.turn('touch second')).rejects.toMatchObject({ type: 'Transient' });
    await expect(pawl.agents.endStray(pawl.workspace)).rejects.toMatchObject({ type: 'Transient' });
    await worker.kill();
    await pawl.agents.endStray(pawl.root);
    expect(await alive(pawl)).toBe(true);

    await pawl.agents.endAllStrays();
    expect(await alive(pawl)).toBe(false);
    expect(pawl.has('second')).toBe(false);
  });

  test("a workspace is cleared of a dead worker's agent", async () => {
    const pawl = await site('command');
    await (await workerInMidTurn(pawl, 'k')).kill();
    await pawl.agents.endStray(pawl.workspace);
    expect(await alive(pawl)).toBe(false);
  });

  test('a workspace is cleared of a try that still runs in this process', async () => {
    const pawl = await site('command');
    const turn = pawl.turn(HANG).catch((error: unknown) => error);
    await pawl.appears('pid');
    await pawl.agents.endStray(pawl.workspace);
    expect(await alive(pawl)).toBe(false);
    expect(await turn).toMatchObject({ type: 'Transient' });
  });

  test('a retry takes over from a first try that still runs in this process', async () => {
    const pawl = await site('command');
    const first = pawl.turn(HANG_ONCE, { key: 'k' }).catch((error: unknown) => error);
    await pawl.appears('pid');
    expect((await pawl.turn(HANG_ONCE, { key: 'k' })).summary).toBe('alone');
    expect(await first).toMatchObject({ type: 'Transient' });
  });
});
