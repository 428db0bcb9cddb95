import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../process/environment.ts';
import { namesIn } from '../../storage/names-in.ts';
import { readStored, writeStored } from '../../storage/stored-file.ts';
import { loadSdk, runsOf } from './cloud.ts';
import { lossOf } from './faults.ts';
import { cancel } from './follow.ts';

const openRunSchema = z.object({
  version: z.literal(1),
  issueId: z.string(),
  turnKey: z.string(),
  agentId: z.string(),
  /** Its place among the agent's runs, since it has no id until the send is answered. */
  index: z.int(),
});

/** A cloud run that this host sent or followed, and has not seen the end of. */
export type OpenRun = Omit<z.output<typeof openRunSchema>, 'version'>;

export interface OpenRuns {
  add(run: OpenRun): Promise<void>;
  remove(run: OpenRun): Promise<void>;
  list(): Promise<OpenRun[]>;
}

export function openRunsIn(dataDir: string): OpenRuns {
  const folder = join(dataDir, 'agents', 'cloud');
  const pathOf = ({ agentId, index }: OpenRun): string => join(folder, `${agentId}.${index}.json`);
  return {
    add: (run) => writeStored(pathOf(run), { version: 1, ...run }),
    remove: (run) => rm(pathOf(run), { force: true }),
    async list() {
      const names = await namesIn(folder);
      const files = names.filter((name) => name.endsWith('.json'));
      const runs = await Promise.all(files.map((name) => readStored(join(folder, name), openRunSchema)));
      return runs.filter((run) => run !== null);
    },
  };
}

/** Cancels the run if it is still going, and returns whether it was. */
export async function endOpenRun({ agentId, index }: OpenRun, env: Environment): Promise<boolean> {
  const sdk = await loadSdk(env);
  if ('outcome' in sdk || !env.CURSOR_API_KEY) throw new Error("Cursor's SDK or CURSOR_API_KEY is missing.");
  const cloud = { sdk, apiKey: env.CURSOR_API_KEY, agentId };
  const runs = await runsOf(cloud).catch((error: unknown) =>
    lossOf(error) === null ? Promise.reject(error) : [],
  );
  const run = runs[index];
  if (run?.status !== 'running') return false;
  await cancel(cloud, run);
  return true;
}
