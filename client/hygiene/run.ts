import type { Config } from '../../config/load.ts';
import { interruption } from '../interruption.ts';
import { printEvent } from '../runs/progress.ts';
import { runIdFor } from '../runs/run-id.ts';

/** Runs one of hygiene's workflows to its end, or goes on with the same one where it stopped. */
export async function runHygiene<R>(
  config: Config,
  root: string,
  name: 'Check' | 'Clean' | 'Draft' | 'Sweep',
  ...args: unknown[]
): Promise<{ runId: string; result: R }> {
  // Loaded here, since a scan, a status and a dry run need nothing of Temporal.
  const { executeRun } = await import('../runs/execute.ts');
  const runId = runIdFor('hygiene', root, [name, args]);
  const workflow = `hygiene${name}Workflow`;
  const request = {
    config,
    runId,
    folder: root,
    workflow,
    args,
    onEvent: printEvent,
    signal: interruption(),
  };
  return { runId, result: await executeRun<R>(request) };
}
