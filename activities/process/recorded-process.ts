import { rm } from 'node:fs/promises';
import { z } from 'zod';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { processIdentitySchema } from './identity.ts';
import { endProcessGroup } from './process-group.ts';
import { type ProcessRequest, type ProcessResult, runProcess } from './run-process.ts';

const recordSchema = z.object({ version: z.literal(1), process: processIdentitySchema });

/** Names the process in `file` while it runs, so that it can be found after its worker was killed. */
export async function runRecorded(file: string, request: ProcessRequest): Promise<ProcessResult> {
  try {
    return await runProcess({ ...request, onStart: (process) => writeStored(file, { version: 1, process }) });
  } finally {
    await rm(file, { force: true });
  }
}

export async function endRecorded(file: string): Promise<void> {
  const record = await readStored(file, recordSchema);
  if (record === null) return;
  await endProcessGroup(record.process);
  await rm(file, { force: true });
}
