import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { type ProcessEntry, processTable } from '../../activities/process/process-table.ts';
import { PAWL_BIN } from '../../client/demo/pawl-process.ts';
import { connectClient } from '../../workers/temporal/connection.ts';
import { VALIDATE } from '../e2e/commands.ts';
import { startTeam, type TeamOptions } from '../e2e/team.ts';
import { pawlEnvironment } from '../support/pawl-environment.ts';
import type { Disaster } from './endure.ts';
import { patiently } from './patience.ts';

export type Rig = Awaited<ReturnType<typeof openRig>>;
export type Process = ReturnType<Rig['spawn']>;

export interface RigOptions {
  /** Left out, Pawl embeds a server. */
  temporal?: { address: string };
  /** Each is made under `acme/`, with these files. */
  repos?: Record<string, Record<string, string>>;
  config?: TeamOptions['config'];
  board?: TeamOptions['board'];
  /** Another build's `pawl`. */
  bin?: string;
}

/** A team whose `pawl` processes the test starts and kills one by one. */
export async function openRig({
  temporal,
  repos = {},
  config,
  board = 'detailed',
  bin = PAWL_BIN,
}: RigOptions) {
  const team = await startTeam({
    start: false,
    board,
    config(yaml) {
      if (temporal) yaml.temporal = { address: temporal.address };
      // Without isolation an agent outlives its worker, which is the harder case.
      yaml.agent.isolation = 'off';
      Object.assign(yaml.waits, { heartbeat: '4s', reconcile: '5s', progress: '1h' });
      yaml.repos = Object.keys(repos).map((name) => ({ repo: `acme/${name}`, validate: [VALIDATE] }));
      config?.(yaml);
    },
  });
  for (const [name, files] of Object.entries(repos)) await team.control.addRepo(`acme/${name}`, { files });
  // As `pawl init` does. Making a label is a write that names no issue.
  if (board === 'simple')
    await team.person.linear.createIssue({ title: 'Labels', labels: ['pawl', 'pawl-needs-you'] });
  const client = temporal && (await connectClient({ address: temporal.address, namespace: 'default' }, {}));
  if (client) team.temporal = async () => client;
  const deaths: string[] = [];
  const kills: (() => Promise<unknown>)[] = [];
  const bereaved: ProcessEntry[] = [];

  /** `wrapper` must end by becoming the program, so that a kill reaches it. */
  function spawn(args: string[], wrapper: string[] = []) {
    const [program, ...words] = [...wrapper, process.execPath, bin, ...args];
    const child = execa(program!, [...words, '--config', team.sandbox.configPath], {
      cwd: team.dir,
      env: pawlEnvironment(join(team.dir, 'home')),
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
    });
    const lines: string[] = [];
    createInterface({ input: child.stderr }).on('line', (line) => {
      lines.push(line);
      team.log.push(line);
    });
    const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
    const kill = async () => {
      if (!hasEnded()) bereaved.push(...descendantsOf(child.pid!, await processTable.list()));
      child.kill('SIGKILL');
      return child;
    };
    kills.push(kill);
    child.on('close', (code) => {
      if (code !== null && ['worker', 'serve'].includes(args[0]!))
        deaths.push(`\`pawl ${args[0]}\` ended with ${code}:\n${lines.slice(-10).join('\n')}`);
    });
    return {
      hasEnded,
      ended: child.then((result) => result),
      /** Fails if the process had ended by itself. */
      kill: async () => expect(await kill()).toMatchObject({ signal: 'SIGKILL' }),
      says: (words: RegExp) =>
        patiently(
          async () => `${words} from \`pawl ${args[0]}\`:\n${lines.slice(-10).join('\n')}`,
          () => {
            const isSaid = lines.some((line) => words.test(line));
            if (!isSaid) expect(deaths).toEqual([]);
            return isSaid;
          },
        ),
      lines,
    };
  }

  return {
    team,
    board,
    spawn,
    /** No fault may end a worker or a listener. */
    expectNoDeath: () => expect(deaths).toEqual([]),
    /** The command lines that name the data folder or the agent, and those of all that a killed process had started. */
    async processes(agent = team.agents.command) {
      const orphans = (await processTable.list())
        .filter(
          (now) =>
            !now.zombie && bereaved.some(({ pid, started }) => pid === now.pid && started === now.started),
        )
        .map(({ pid }) => pid);
      const { stdout } = await execa('ps', ['-Aww', '-o', 'pid=,command=']);
      return [...stdout.matchAll(/^ *(\d+) (.*)$/gm)]
        .filter(
          ([, pid, line]) =>
            orphans.includes(Number(pid)) || line!.includes(team.dataDir) || line === agent.join(' '),
        )
        .map(([, , line]) => line!);
    },
    async close() {
      await Promise.all(kills.map((kill) => kill()));
      await client?.connection.close();
      await team.close();
    },
  };
}

function descendantsOf(pid: number, table: ProcessEntry[]): ProcessEntry[] {
  return table
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child, ...descendantsOf(child.pid, table)]);
}

/** A process that is started again, with the same arguments, each time it has been killed. */
export function restartable(start: () => Process) {
  const self = {
    current: start(),
    restart: async () => void (self.current = start()),
    killed: {
      strike: () => self.current.kill(),
      held: 'discard',
      recover: () => self.restart(),
    } satisfies Disaster,
  };
  return self;
}

export const READY = /Pawl is ready/;

/** `pawl worker`, beside a `pawl serve` that stays up. */
export async function startWorker(rig: Rig, wrapper?: string[]) {
  const worker = restartable(() => rig.spawn(['worker'], wrapper));
  await Promise.all([worker.current.says(READY), rig.spawn(['serve']).says(READY)]);
  return worker;
}
