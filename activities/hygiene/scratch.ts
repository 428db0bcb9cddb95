import { join } from 'node:path';
import type { z } from 'zod';
import { permanent } from '../failures.ts';
import { runFolder } from '../runs/folder.ts';
import { readStored } from '../storage/stored-file.ts';

type Name = 'scan' | 'report' | 'outcome';

/** What one step of a run leaves for the next, in Pawl's data folder and never in the repo. */
export function scratchPath(dataDir: string, runId: string, name: Name): string {
  return join(runFolder(dataDir, runId), `${name}.json`);
}

export async function readScratch<T>(
  dataDir: string,
  runId: string,
  name: Name,
  schema: z.ZodType<T>,
): Promise<T> {
  const path = scratchPath(dataDir, runId, name);
  const value = await readStored(path, schema);
  if (value === null) throw permanent(`${path} was deleted while the run needed it. Run the command again.`);
  return value;
}
