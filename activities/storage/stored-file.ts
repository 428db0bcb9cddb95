import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';
import { errorCode } from '../../config/text-file.ts';
import { jsonIn } from './json.ts';

const fields = z.record(z.string(), z.unknown());
const versionNumber = z.int().min(1);
const USUAL_FIX = 'Restore it from a backup, or delete it and lose what it held.';

/** Reads a JSON file that Pawl wrote, or null if there is none. `fix` is what to do about a damaged one. */
export async function readStored<T>(path: string, schema: z.ZodType<T>, fix = USUAL_FIX): Promise<T | null> {
  const text = await textIn(path);
  return text === null ? null : parseStored(path, jsonIn(text), schema, fix);
}

/** Every such schema has a `version`, and takes all earlier ones. So one that it refuses is a later one. */
export function parseStored<T>(path: string, json: unknown, schema: z.ZodType<T>, fix = USUAL_FIX): T {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const version = versionOf(json);
  if (version > 0 && parsed.error.issues.some((issue) => issue.path.join() === 'version'))
    throw tooNew(path, version);
  const cause = json === undefined ? 'It is not JSON.' : z.prettifyError(parsed.error);
  throw new InputError(`${path} is damaged. ${fix}\n${cause}`);
}

/** A crash leaves the old file or the new one, never a part of either. A later version's file is never replaced. */
export async function writeStored<T extends { version: number }>(path: string, value: T): Promise<void> {
  refuseNewer(path, jsonIn((await textIn(path)) ?? ''), value.version);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
}

export function refuseNewer(path: string, json: unknown, known: number, key?: string): void {
  const version = versionOf(json, key);
  if (version > known) throw tooNew(path, version);
}

function textIn(path: string): Promise<string | null> {
  return readFile(path, 'utf8').catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return null;
    throw error;
  });
}

function versionOf(json: unknown, key = 'version'): number {
  return versionNumber.safeParse(fields.safeParse(json).data?.[key]).data ?? 0;
}

function tooNew(path: string, version: number): InputError {
  return new InputError(
    `${path} is in version ${version} of its format, so a newer Pawl wrote it. Upgrade Pawl.`,
  );
}
