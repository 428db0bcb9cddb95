import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { errorCode } from '../../config/text-file.ts';
import { permanent } from '../failures.ts';

/** Reads a JSON file that Pawl wrote, or null if there is none. Every such schema has a `version`. */
export async function readStored<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
  let text: string;
  try {
    text = await readFile(path, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return null;
    throw error;
  }
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : 'it is not JSON';
    throw permanent(`${path} is damaged, or a newer Pawl wrote it: ${cause}`);
  }
}

/** A crash leaves the old file or the new one, never a part of either. */
export async function writeStored<T extends { version: number }>(path: string, value: T): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
}
