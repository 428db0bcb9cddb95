import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { identify } from '../../../activities/process/identity.ts';
import { Launcher } from '../../../activities/process/launcher.ts';
import { packageRoot } from '../../../config/package-root.ts';
import { eventually } from '../../support/eventually.ts';
import { scratchFolder } from '../workspace/project.ts';

const usual = { cwd: '/', env: { PATH: process.env.PATH }, timeoutMs: 60_000 };
const launcher = new Launcher();

async function sh(script, change = {}) {
  const output = { stdout: '', stderr: '' };
  const result = await launcher.run({
    ...usual,
    argv: ['sh', '-c', script],
    signal: new AbortController().signal,
    onOutput: (stream, text) => (output[stream] += text),
    ...change,
  });
  return { ...result, ...output };
}

test('every byte and the exit code pass through, each to the caller that asked', async () => {
  const input = Buffer.from(Array.from({ length: 2_000_000 }, (_, at) => at % 256));
  const [echoed, ...others] = await Promise.all([
    sh('cat; echo oh >&2; exit 3', { input }),
    ...['a', 'b', 'c'].map((word) => sh(`printf ${word}`, { input })),
  ]);
  expect(echoed).toMatchObject({ exitCode: 3, stderr: 'oh\n' });
  expect(Buffer.from(echoed.stdout, 'latin1').equals(input)).toBe(true);
  expect(others.map(({ stdout }) => stdout)).toEqual(['a', 'b', 'c']);
});

test('a program that cannot start, or runs out of time, is reported as such', async () => {
  expect(await sh('', { argv: ['no-such-program'] })).toMatchObject({ outcome: 'missing' });
  await expect(sh('', { cwd: '/no/such/folder' })).rejects.toThrow('does not exist');
  expect(await sh('exec sleep 600', { timeoutMs: 50 })).toMatchObject({ exitCode: null });
});

test('an abort ends the program before it is answered', async () => {
  const file = join(scratchFolder(), 'pid');
  const stop = new AbortController();
  const running = sh(`echo $$ >${file}.new; mv ${file}.new ${file}; exec sleep 600`, { signal: stop.signal });
  await eventually('the program to start', () => existsSync(file));
  stop.abort(new Error('Stopped.'));
  await expect(running).rejects.toThrow('Stopped.');
  expect(await identify(Number(readFileSync(file, 'utf8')))).toBeNull();
});

test('a launcher that is killed fails its work for a retry, once that work has ended, and is replaced', async () => {
  const file = join(scratchFolder(), 'pid');
  await expect(sh(`echo $$ >${file}; kill -9 $PPID; exec sleep 600`)).rejects.toMatchObject({
    nonRetryable: false,
  });
  expect(await identify(Number(readFileSync(file, 'utf8')))).toBeNull();
  expect(await sh('echo again')).toMatchObject({ stdout: 'again\n' });
});

/** The ids of a new Node process, and of the parent of a program that it launches. */
async function launchedFromOwnProcess(setUp = '') {
  const input = `
    ${setUp}
    const { Launcher } = await import('${packageRoot}/dist/activities/process/launcher.js');
    const onOutput = (_stream, text) => process.stdout.write(text);
    const request = { ...${JSON.stringify(usual)}, signal: new AbortController().signal, onOutput };
    await new Launcher().run({ ...request, argv: ['sh', '-c', 'echo $PPID'] });
    console.log(process.pid);`;
  const [parent, owner] = (await execa({ input, lines: true })`node --input-type=module`).stdout.map(Number);
  return { parent, owner };
}

test('it holds its owner only until it has answered, and ends with it', async () => {
  const { parent, owner } = await launchedFromOwnProcess();
  expect(parent).not.toBe(owner);
  await eventually('the launcher to end', async () => (await identify(parent)) === null);
});

test.each(['false', '/no/such/node'])(
  'where the launcher cannot start, its owner runs the program: %s',
  async (node) => {
    const { parent, owner } = await launchedFromOwnProcess(`process.execPath = '${node}';`);
    expect(parent).toBe(owner);
  },
);
