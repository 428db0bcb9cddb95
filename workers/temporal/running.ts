import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { isRunning, processIdentitySchema } from '../../activities/process/identity.ts';
import { readStored } from '../../activities/storage/stored-file.ts';
import { errorCode } from '../../config/text-file.ts';
import { LOOPBACK, type Ports } from './ports.ts';

export interface TemporalEndpoints {
  address: string;
  uiUrl: string;
}

const serverRecordSchema = z.object({
  version: z.literal(1),
  process: processIdentitySchema,
  port: z.number(),
  uiPort: z.number(),
  namespace: z.string(),
  /** Other users of the machine cannot reach it. Absent for the server of Pawl 0.1, which has no gate at all. */
  isPrivate: z.boolean().optional(),
  /** So that a copy of a data folder does not claim the original's server. */
  dataDirId: z.string().nullable(),
  /** The file that the server has open; null until the server is ready. */
  databaseId: z.string().nullable(),
});

export type ServerRecord = z.infer<typeof serverRecordSchema>;

/** Outside `temporal/`, so that the server can still be found after that folder is deleted. */
export function serverRecordPath(dataDir: string): string {
  return join(dataDir, 'temporal-server.json');
}

/** The embedded server of this data folder, if one is up. Loads no Temporal package. */
export async function findRunningTemporal(dataDir: string): Promise<TemporalEndpoints | null> {
  const record = await liveServerRecord(dataDir);
  return record?.databaseId ? endpointsOf(record) : null;
}

export async function liveServerRecord(dataDir: string): Promise<ServerRecord | null> {
  const record = await lastServerRecord(dataDir);
  return record && (await isRunning(record.process)) ? record : null;
}

export async function lastServerRecord(dataDir: string): Promise<ServerRecord | null> {
  const fix = "Stop this folder's Temporal server if it runs, then delete the file.";
  const record = await readStored(serverRecordPath(dataDir), serverRecordSchema, fix);
  return record !== null && record.dataDirId === (await fileId(dataDir)) ? record : null;
}

export function endpointsOf({ port, uiPort }: Ports): TemporalEndpoints {
  return { address: `${LOOPBACK}:${port}`, uiUrl: `http://${LOOPBACK}:${uiPort}` };
}

/** Survives a rename, and differs for a copy or a replacement. Null if there is no such file. */
export async function fileId(path: string): Promise<string | null> {
  try {
    const { dev, ino } = await stat(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return null;
    throw error;
  }
}
