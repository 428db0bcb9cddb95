import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';
import { pawlEnvironment } from './pawl-environment.ts';
import { type Ending, type Launch, openCli } from './run-cli.ts';
import { startTestTemporal, type TestTemporal } from './temporal.ts';

const idle: ChildProcess[] = [];
let temporal: Promise<TestTemporal> | undefined;

afterAll(async () => {
  await Promise.all(idle.splice(0).map((child) => (child.kill('SIGKILL'), once(child, 'close'))));
  await (await temporal)?.stop();
});

/**
 * As `openCli`, without the seconds that a start costs: commands follow each other in one process, and their
 * workflows run in a new namespace of a server that is up already. They have no standard input.
 */
export async function openWarmCli() {
  const { address, client } = await (temporal ??= startTestTemporal());
  const namespace = randomUUID();
  await client.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 as any },
  });
  return openCli({ launch: launchWarm, env: { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } });
}

/** As a team's `cli`, in that same process. The command finds the team's own server. */
export function runWarm({ dir }: { dir: string }, ...args: string[]) {
  const env = pawlEnvironment(join(dir, 'home'));
  return launchWarm({ args, cwd: dir, input: '', env }, () => {}).ended;
}

const launchWarm: Launch = ({ args, cwd, env }, onOutput) => {
  const child =
    idle.pop() ??
    fork(join(packageRoot, 'test/support/warm-pawl.mjs'), {
      env: pawlEnvironment(env.HOME!),
      execArgv: [],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
  const printed = { stdout: '', stderr: '' };
  const ended = new Promise<Ending>((resolve) => {
    const end = (code: number | null) => {
      child.off('close', end);
      for (const stream of [child.stdout!, child.stderr!]) stream.removeAllListeners('data');
      const text = (all: string) => all.split('\0')[0]!.replace(/\n$/, '');
      resolve({ code, stdout: text(printed.stdout), stderr: text(printed.stderr) });
    };
    child.on('close', end);
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]!.setEncoding('utf8').on('data', (chunk: string) => {
        printed[name] += chunk;
        onOutput(chunk);
        const [, code, rest] = printed.stdout.split('\0');
        if (rest === undefined || !printed.stderr.includes('\0')) return;
        end(Number(code));
        idle.push(child);
      });
    }
  });
  child.send({ args, cwd, env });
  return { ended, signal: (name) => child.kill(name) };
};
