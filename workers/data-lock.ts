import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import lockfile from 'proper-lockfile';
import { z } from 'zod';
import { messageOf } from '../activities/failures.ts';
import { identify, isRunning, processIdentitySchema } from '../activities/process/process-group.ts';
import { readStored, writeStored } from '../activities/storage/stored-file.ts';
import { InputError } from '../config/input-error.ts';
import { errorCode } from '../config/text-file.ts';

const ownerSchema = z.object({
  version: z.literal(1),
  // In a container Pawl can be process 1. An owner is never signalled.
  process: processIdentitySchema.extend({ pid: z.int().min(1) }),
});

/**
 * Creates the data folder and claims it for this process; returns the release. The claim names a process
 * and has no expiry, so it outlasts a laptop's sleep and ends the moment its owner is killed.
 */
export async function lockDataDir(dataDir: string): Promise<() => Promise<void>> {
  await createDataDir(dataDir);
  const path = join(dataDir, 'owner.json');
  const self = await identify(process.pid);
  if (!self) throw new Error('Pawl cannot find its own process in the process table.');

  // Held only from the read to the write, so that two starts cannot both replace a dead owner.
  const leave = await lockfile.lock(path, {
    realpath: false,
    stale: 5000,
    retries: { retries: 300, factor: 1, minTimeout: 50 },
  });
  try {
    const owner = await readStored(path, ownerSchema);
    if (owner && (await isRunning(owner.process))) {
      throw new InputError(
        `Another Pawl (pid ${owner.process.pid}) is using ${dataDir}. Stop it, or give this one another dataDir.`,
      );
    }
    await writeStored(path, { version: 1, process: self });
  } finally {
    await leave();
  }
  let released: Promise<void> | undefined;
  return () => (released ??= rm(path, { force: true }));
}

async function createDataDir(dataDir: string): Promise<void> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await writeFile(join(dataDir, '.gitignore'), '*\n', { flag: 'wx' }).catch((error) => {
      if (errorCode(error) !== 'EEXIST') throw error;
    });
  } catch (error) {
    throw new InputError(
      `${dataDir} cannot be the data folder: ${messageOf(error)}. Choose another dataDir.`,
    );
  }
}
