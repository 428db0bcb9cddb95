import { join } from 'node:path';
import { z } from 'zod';
import { RunStore, type StoredRun } from '../../activities/prodify/store.ts';
import { fileNameFor } from '../../activities/storage/stable-id.ts';
import { readStored, writeStored } from '../../activities/storage/stored-file.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { requireFolder } from './checkout.ts';

const pointerSchema = z.object({ version: z.literal(1), runId: z.string() });

function pointerOf({ dataDir }: Config, folder: string): string {
  return join(dataDir, 'prodify', `${fileNameFor(folder)}.json`);
}

/** The run that was last started on a folder. */
export async function currentRun(config: Config, folder: string): Promise<StoredRun | null> {
  const pointer = await readStored(pointerOf(config, folder), pointerSchema);
  return pointer && new RunStore(config.dataDir, pointer.runId).find();
}

export async function requireCurrentRun(config: Config, given: string): Promise<StoredRun> {
  const run = await currentRun(config, requireFolder(given));
  if (run === null)
    throw new InputError(
      `Pawl has no run on ${given}. Start one, or take one over, with \`pawl prodify run\`.`,
    );
  return run;
}

export function makeCurrent(config: Config, folder: string, runId: string): Promise<void> {
  return writeStored(pointerOf(config, folder), { version: 1, runId });
}
