import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { CommandFailure, CommandsResult } from '../../workflows/shared/validation.ts';
import type { StandIn } from '../process/confinement.ts';
import { BrokenService } from '../services/services.ts';
import { agentGitDir } from '../workspace/agent-git.ts';
import { removeFolder } from '../workspace/folders.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { excerptOf } from './excerpt.ts';
import type { OutputLog } from './output.ts';
import { type Run, shellHome, type ShellHost, type ShellSettings, signatureOf, withShell } from './shell.ts';

const EXCERPT_CHARS = 2_000;

export interface CommandList extends ShellSettings {
  commands: readonly string[];
  /** Added to the output of a command that fails. */
  advice?: string | null;
}

export interface Ran extends CommandsResult {
  runs: OutputLog['runs'];
}

export const NOTHING_RAN: Ran = { commands: [], failure: null, runs: [] };

/** The first failure ends the list. */
export async function runCommands(
  host: ShellHost,
  workspace: Workspace,
  list: CommandList,
  signal: AbortSignal,
): Promise<Ran> {
  if (list.commands.length === 0) return NOTHING_RAN;
  const ran: Ran = { commands: [], failure: null, runs: [] };
  function add(ended: Run): void {
    const isAdvised = list.advice && ended.result.outcome !== 'passed';
    const run = isAdvised ? { ...ended, output: `${ended.output}\n${list.advice}` } : ended;
    ran.commands.push(run.result);
    ran.runs.push({ command: run.result.command, output: run.output });
    ran.failure = failureOf(run);
  }
  try {
    await withShell(host, workspace, list, signal, async (shell) => {
      for (const command of list.commands) if (ran.failure === null) add(await shell(command));
    });
  } catch (error) {
    if (!(error instanceof BrokenService)) throw error;
    const { command, message: output } = error;
    const result = { command, outcome: 'failed', exitCode: null, durationMs: 0 } as const;
    add({
      result,
      output,
      signature: () => signatureOf(result, output, [workspace.path, shellHome(workspace)]),
    });
  }
  return ran;
}

/** Installs often write git's config or hooks, which are read-only under isolation. They get a copy that nothing reads. */
export async function gitToSpoil({ isolation }: ShellHost, workspace: Workspace): Promise<StandIn[]> {
  if (isolation.kind === 'none') return [];
  const [at, folder] = [agentGitDir(workspace), join(workspace.stateDir, 'setup-git')];
  await removeFolder(folder);
  await cp(at, folder, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  return [{ folder, at }];
}

function failureOf(run: Run): CommandFailure | null {
  const { command, outcome } = run.result;
  if (outcome === 'passed' || outcome === 'flaky') return null;
  return { command, outcome, excerpt: excerptOf(run.output, EXCERPT_CHARS), signature: run.signature() };
}
