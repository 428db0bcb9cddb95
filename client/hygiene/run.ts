import type { Config } from '../../config/load.ts';
import { followRun } from '../runs/follow.ts';
import { runIdFor } from '../runs/run-id.ts';

/** Runs one of hygiene's workflows to its end, or goes on with the same one where it stopped. */
export async function runHygiene<R>(
  config: Config,
  root: string,
  name: 'Check' | 'Clean' | 'Draft' | 'Sweep',
  ...args: unknown[]
): Promise<{ runId: string; result: R }> {
  const runId = runIdFor('hygiene', root, [name, args]);
  const workflow = `hygiene${name}Workflow`;
  return { runId, result: await followRun<R>({ config, runId, folder: root, workflow, args }) };
}
