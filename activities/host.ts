import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Config } from '../config/load.ts';
import { withoutModelKeys } from './agents/relay/keys.ts';
import { type Agents, type AgentsSetup, createAgents } from './agents/turn.ts';
import { type Accounts, openAccounts } from './budget/accounts.ts';
import type { OnRefused } from './network/network.ts';
import type { Isolation } from './process/confinement.ts';
import { createIsolation } from './process/isolation.ts';
import { withLock } from './process/lock.ts';
import type { Redactor } from './secrets/redactor.ts';
import { readStored, writeStored } from './storage/stored-file.ts';
import { type Commands, createCommands } from './validation/commands.ts';
import { createWorkspaces, type Workspaces } from './workspace/workspaces.ts';

/** One data folder, and the shared parts that work in it. */
export interface Host {
  id: string;
  isolation: Isolation;
  /** Hears of each host that an agent or a command is refused. */
  onRefused?: OnRefused;
  workspaces: Workspaces;
  agents: Agents;
  commands: Commands;
  accounts: Accounts;
}

const hostSchema = z.object({ version: z.literal(1), id: z.string() });

interface HostOptions extends Pick<Host, 'onRefused'> {
  /** Where config can be reloaded, each turn and command goes by this. */
  latest?: () => Config;
}

/** A process opens one. It throws where agents and commands cannot be confined. */
export async function openHost(
  config: Config,
  redactor: Redactor,
  { latest = () => config, onRefused }: HostOptions = {},
): Promise<Host> {
  const { dataDir, agent } = config;
  const isolation = await createIsolation({
    mode: agent.isolation,
    hidden: [config.envFile, dataDir],
    mounts: () => latest().agent.mounts,
  });
  const parts: AgentsSetup = {
    onRefused,
    dataDir,
    redactor,
    isolation,
    get env() {
      return latest().env;
    },
    get settings() {
      const { agent: current, waits } = latest();
      return { ...current, timeoutMs: waits.turn, stallMs: waits.stall };
    },
  };
  const forCommands = {
    ...parts,
    get env() {
      return withoutModelKeys(parts.env);
    },
  };
  const workspaces = createWorkspaces(parts);
  return {
    id: await hostId(dataDir),
    isolation,
    onRefused,
    workspaces,
    agents: createAgents(parts),
    commands: createCommands(forCommands, workspaces),
    accounts: openAccounts(dataDir),
  };
}

/** The id belongs to the data folder, since that is what holds the workspaces. */
export function hostId(dataDir: string): Promise<string> {
  const path = join(dataDir, 'host.json');
  return withLock(join(dataDir, 'locks'), 'host', new AbortController().signal, () => ensureId(path));
}

async function ensureId(path: string): Promise<string> {
  const stored = await readStored(path, hostSchema);
  if (stored) return stored.id;
  const id = `${hostname().split('.')[0]?.slice(0, 24)}-${randomBytes(3).toString('hex')}`;
  await writeStored(path, { version: 1, id });
  return id;
}
