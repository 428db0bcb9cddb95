import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment } from '../../../activities/process/environment.ts';
import { identify, isRunning } from '../../../activities/process/identity.ts';
import { endProcessGroup } from '../../../activities/process/process-group.ts';
import { psTable } from '../../../activities/process/process-table.ts';
import { runProcess } from '../../../activities/process/run-process.ts';
import { scratchFolder, signal, until, write } from '../workspace/project.ts';

const usual = { cwd: '/', env: { PATH: process.env.PATH }, signal, timeoutMs: 60_000 };

async function sh(script, change = {}) {
  const output = { stdout: '', stderr: '' };
  const onOutput = (stream, text) => (output[stream] += text);
  return { ...(await runProcess({ ...usual, argv: ['sh', '-c', script], onOutput, ...change })), ...output };
}

async function startGroup(script) {
  const child = spawn('sh', ['-c', script], { detached: true });
  const leader = (await identify(child.pid!))!;
  return { child, leader, printed: Number(String(await once(child.stdout, 'data'))) };
}

test('input, output and the exit code pass through', async () => {
  const input = 'é'.repeat(200_000);
  expect(await sh('cat; echo oh >&2; exit 3', { input })).toMatchObject({
    exitCode: 3,
    stdout: input,
    stderr: 'oh\n',
  });
  expect(await sh('exit 0', { input })).toMatchObject({ outcome: 'exited', exitCode: 0 });
});

test('a missing program is an outcome, and a missing folder is an error', async () => {
  expect(await sh('', { argv: ['no-such-program'] })).toMatchObject({ outcome: 'missing' });
  await expect(sh('', { cwd: '/no/such/folder' })).rejects.toThrow('does not exist');
});

test('children end with their leader, and a process ends with its time', async () => {
  expect(await identify(Number((await sh('sleep 600 & echo $!')).stdout))).toBeNull();
  expect(await sh('sleep 600', { timeoutMs: 20 })).toMatchObject({ outcome: 'timed_out', exitCode: null });
});

test('an abort ends even a child that ignores SIGTERM, and throws its reason', async () => {
  const stop = new AbortController();
  let pid = 0;
  const onOutput = (_stream, text) => {
    pid = Number(text);
    stop.abort(new Error('Canceled'));
  };
  await expect(
    sh('trap "" TERM; sleep 600 & echo $!; wait', { signal: stop.signal, onOutput }),
  ).rejects.toThrow('Canceled');
  expect(await identify(pid)).toBeNull();
});

test('a process that cannot be recorded gets no input and is ended', async () => {
  const cwd = scratchFolder();
  let started;
  const onStart = async (identity) => {
    started = identity;
    throw new Error('Disk full');
  };
  await expect(sh('read x && touch ran', { cwd, input: '\n', onStart })).rejects.toThrow('Disk full');
  expect([await isRunning(started), existsSync(join(cwd, 'ran'))]).toEqual([false, false]);
});

test('a group is ended after its leader has gone, but never on a reused pid', async () => {
  const { child, leader, printed } = await startGroup('sleep 600 & echo $!; read x');
  await endProcessGroup({ ...leader, started: 'earlier' });
  await endProcessGroup({ ...leader, boot: 'earlier' });
  expect([await isRunning(leader), await isRunning({ ...leader, started: 'earlier' })]).toEqual([
    true,
    false,
  ]);
  child.stdin.end();
  await once(child, 'exit');
  expect(await identify(printed)).not.toBeNull();
  await endProcessGroup(leader);
  expect(await identify(printed)).toBeNull();
});

test('a zombie is not running, by /proc and by ps', async () => {
  const { leader, printed } = await startGroup('sleep 600 & echo $!; exec sleep 600');
  const child = (await identify(printed))!;
  expect(await psTable.list(printed)).toMatchObject([{ group: leader.pid, zombie: false }]);
  process.kill(leader.pid, 'SIGSTOP');
  process.kill(printed, 'SIGKILL');
  await until(async () => (await psTable.list(printed))[0]?.zombie);
  expect(await isRunning(child)).toBe(false);
  process.kill(leader.pid, 'SIGKILL');
});

test("a child's environment is an allowlist that Pawl's credentials never join", () => {
  const [user, home] = [scratchFolder(), scratchFolder()];
  write(user, { '.rustup/settings.toml': '' });
  const own = {
    LINEAR_API_KEY: 'x',
    GITHUB_TOKEN: 'x',
    GH_TOKEN: 'x',
    GITHUB_WEBHOOK_SECRET: 'x',
    TEMPORAL_API_KEY: 'x',
  };
  const wanted = { PATH: '/tools', LC_ALL: 'C', https_proxy: 'p', JAVA_HOME: '/jdk', NPM_TOKEN: 'n' };
  const source = { ...own, ...wanted, HOME: user, SSH_AUTH_SOCK: 'x', ANTHROPIC_API_KEY: 'x' };
  const env = childEnvironment({
    source,
    home,
    pass: ['NPM_TOKEN', 'HOME', ...Object.keys(own)],
    set: { CI: 'true' },
  });
  expect(env).toEqual({
    ...wanted,
    NO_PROXY: 'localhost,127.0.0.1,::1',
    no_proxy: 'localhost,127.0.0.1,::1',
    CI: 'true',
    HOME: home,
    TMPDIR: `${home}/tmp`,
    RUSTUP_HOME: `${user}/.rustup`,
  });
  expect(existsSync(env.TMPDIR)).toBe(true);
});
