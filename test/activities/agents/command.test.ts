import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isolatedTest, never, site } from './site.ts';

test('it is told its task, subject, thread and turn', async () => {
  const pawl = await site('command');
  const { summary } = await pawl.turn(
    'echo $PAWL_TASK $PAWL_SUBJECT $PAWL_THREAD_ID $PAWL_TURN_KEY ${PAWL_REPLY_SCHEMA-none} $PWD',
    { key: 'k' },
  );
  expect(summary).toBe(`build ENG-1 ${pawl.threadId} k none ${pawl.workspace}`);
});

test('an exit code other than 0 fails the turn, with the end of standard error', async () => {
  const pawl = await site('command');
  const { outcome, summary } = await pawl.turn('seq 5000 >&2; printf "out of credit" >&2; exit 3', {
    key: 'k',
  });
  expect(outcome).toBe('failed');
  expect(summary).toMatch(/^The agent `sh` exited with code 3\.[^]*5000\nout of credit$/);
  expect(await pawl.agents.replyOf('k')).toBeNull();
});

async function missingProgram(isolated: boolean) {
  const pawl = await site('command', { isolated, settings: { command: ['no-such-agent'] } });
  return pawl.turn('Build it');
}
const NAMES_THE_FIX = { outcome: 'failed', summary: expect.stringContaining('correct `agent.command`') };

test('a missing program names the fix', async () => {
  expect(await missingProgram(false)).toMatchObject(NAMES_THE_FIX);
});

isolatedTest('a missing program names the fix under isolation too', async () => {
  expect(await missingProgram(true)).toMatchObject(NAMES_THE_FIX);
});

test('a long reply is kept whole and summarised, and an endless one is refused', async () => {
  const pawl = await site('command');
  expect((await pawl.turn('seq 20000', { key: 'k' })).summary).toHaveLength(4000);
  expect(await pawl.agents.replyOf('k')).toMatch(/^1\n[^]*\n20000$/);
  expect(await pawl.turn('yes')).toMatchObject({
    outcome: 'failed',
    summary: expect.stringContaining('1000000 bytes'),
  });
});

test('a prompt that cannot be made starts nothing and leaves the turn open', async () => {
  const pawl = await site('command');
  await expect(
    pawl.turn('', { key: 'k', prompt: () => Promise.reject(new Error('Linear is down.')) }),
  ).rejects.toThrow('Linear is down.');
  expect((await pawl.turn('cat ~/prompt', { key: 'k' })).summary).toBe('cat ~/prompt');
});

test('a thread keeps its provider, whatever the config or the request says later', async () => {
  const pawl = await site('claude');
  await pawl.turn('true', { provider: 'command' });
  const result = await pawl.turn('echo again', { resume: true, provider: 'claude' });
  expect(result).toMatchObject({ provider: 'command', summary: 'again' });
  expect(pawl.model.requests).toEqual([]);
});

isolatedTest('under isolation a script keeps its neighbours, but not a .env among them', async () => {
  const pawl = await site('command', { isolated: true });
  writeFileSync(join(pawl.root, 'library.sh'), 'echo neighbour');
  expect((await pawl.turn(`. ${pawl.root}/library.sh; cat ${pawl.root}/.env; true`)).summary).toBe(
    'neighbour',
  );
});

isolatedTest('under isolation a script in the data folder is readable alone', async () => {
  const pawl = await site('command', { isolated: true });
  const folder = join(pawl.dataDir, 'scripts');
  mkdirSync(folder);
  writeFileSync(join(folder, 'agent.sh'), `ls ${folder}`);
  writeFileSync(join(folder, 'private'), '');
  const agents = pawl.restart({ command: ['sh', join(folder, 'agent.sh')] });
  expect((await agents.runTurn(pawl.request(''), never)).summary).toBe('agent.sh');
});

describe('turns in one workspace', () => {
  test.each([
    ['two writers', 'write', 'write', true],
    ['a reader and a writer', 'read', 'write', true],
    ['two readers on one thread', 'read', 'read', false],
  ] as const)('%s take turns', async (_, first, second, ownThread) => {
    const pawl = await site('command');
    const prompt = 'echo in >> log; sleep 0.1; echo out >> log';
    await Promise.all([
      pawl.turn(prompt, { access: first }),
      pawl.turn(prompt, { access: second, threadId: ownThread ? randomUUID() : pawl.threadId }),
    ]);
    expect(pawl.read('log')).toBe('in\nout\nin\nout\n');
  });

  test('readers on different threads run side by side', async () => {
    const pawl = await site('command');
    const meet = (me: string, other: string) =>
      pawl.turn(
        `touch ${pawl.root}/${me}; until [ -f ${pawl.root}/${other} ]; do sleep 0.02; done; echo met`,
        {
          access: 'read',
          threadId: randomUUID(),
        },
      );
    expect(await Promise.all([meet('a', 'b'), meet('b', 'a')])).toMatchObject([
      { summary: 'met' },
      { summary: 'met' },
    ]);
  });

  test('a turn that is cancelled while it waits never starts', async () => {
    const pawl = await site('command');
    const first = pawl.turn('touch began; until [ -f go ]; do sleep 0.02; done; echo first');
    const cancel = new AbortController();
    const second = pawl.turn('touch second', {}, cancel.signal);
    await pawl.appears('began');
    cancel.abort(new Error('Cancelled.'));
    await expect(second).rejects.toThrow('Cancelled.');
    pawl.write('go', '');
    expect((await first).summary).toBe('first');
    expect(pawl.has('second')).toBe(false);
  });
});
