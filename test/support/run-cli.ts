import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { openClaims } from '../../activities/agents/claims.ts';
import { endProcessGroup } from '../../activities/process/process-group.ts';
import { packageRoot } from '../../config/package-root.ts';
import { liveServerRecord } from '../../workers/temporal/running.ts';
import { eventually } from './eventually.ts';
import { pawlEnvironment } from './pawl-environment.ts';

export type Cli = Awaited<ReturnType<typeof openCli>>;
type Options = { cwd?: string; input?: string; env?: NodeJS.ProcessEnv };
export type Ending = { code: number | null; stdout: string; stderr: string };

/** Starts one command. `env` is all of its environment. */
export type Launch = (
  command: Required<Options> & { args: string[] },
  onOutput: (text: string) => void,
) => { ended: Promise<Ending>; signal(name: NodeJS.Signals): void };

const PAWL = join(packageRoot, 'dist', 'client', 'pawl.js');

/** Each command is a new process. */
export const launchCold =
  (program: string): Launch =>
  ({ args, ...options }, onOutput) => {
    const child = execa(process.execPath, [program, ...args], {
      ...options,
      extendEnv: false,
      reject: false,
    });
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => onOutput(String(chunk)));
    return {
      ended: child.then(({ exitCode, stdout, stderr }) => ({ code: exitCode ?? null, stdout, stderr })),
      signal: (name) => child.kill(name),
    };
  };

/** The built `pawl` in a scratch folder, with a HOME of its own. Its data folder is the same with or without config. */
export async function openCli({ launch = launchCold(PAWL), env: common = {} } = {}) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'pawl-cli-')));
  const [dir, home, state] = [join(root, 'work'), join(root, 'home'), join(root, 'state')];
  const dataDir = join(state, 'pawl');
  for (const folder of [dir, home]) await mkdir(folder);
  const shell = { ...pawlEnvironment(home), XDG_STATE_HOME: state, ...common };
  const started: (() => Promise<unknown>)[] = [];

  function spawn(args: string[], { cwd = dir, input = '', env }: Options = {}) {
    let output = '';
    let hasEnded = false;
    const child = launch({ args, cwd, input, env: { ...shell, ...env } }, (text) => (output += text));
    const ended = child.ended.finally(() => (hasEnded = true));
    const kill = (signal: NodeJS.Signals = 'SIGKILL') => {
      if (!hasEnded) child.signal(signal);
      return ended;
    };
    const printed = (text: string) =>
      eventually(`"${text}"`, () => {
        if (hasEnded && !output.includes(text)) throw new Error(`pawl ended without "${text}":\n${output}`);
        return output.includes(text);
      });
    started.push(kill);
    return { ended, kill, printed };
  }

  async function write(path: string, text: string) {
    const file = resolve(dir, path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
    return file;
  }

  return {
    root,
    dir,
    dataDir,
    spawn,
    write,
    run: (args: string[], options?: Options) => spawn(args, options).ended,
    /** Writes a `command` agent from the text of an ES module, and a pawl.yaml that names it. */
    async useAgent(source: string, { agent, waits, ...rest }: Record<string, object> = {}) {
      const script = await write(join(root, 'agent', 'agent.mjs'), source);
      const config = {
        dataDir,
        agent: { provider: 'command', command: [process.execPath, script], ...agent },
        waits: { heartbeat: '4s', retry: '100ms', ...waits },
        ...rest,
      };
      return write('pawl.yaml', stringify(config));
    },
    async close() {
      await Promise.all(started.map((kill) => kill()));
      await openClaims(dataDir).endStrays(() => true);
      const server = await liveServerRecord(dataDir);
      if (server) await endProcessGroup(server.process);
      await rm(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
