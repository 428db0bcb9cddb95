import { isUtf8 } from 'node:buffer';
import { closeSync, constants, openSync, readFileSync, type Stats, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from './input-error.ts';

const SMALL_BYTES = 256 * 1024;

export function errorCode(error: unknown): unknown {
  return typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined;
}

/** Reads a file that a person wrote, or null if there is none. A BOM, UTF-16 and CRLF read as a clean file. */
export async function readTextFile(path: string, maxBytes: number): Promise<string | null> {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    if (file === undefined) return null;
    if (file.isDirectory()) throw new InputError(`${path} is a folder. Name a file.`);
    if (file.size > maxBytes) {
      throw new InputError(
        `${path} has ${file.size} bytes, and the limit is ${maxBytes}. Is it the right file?`,
      );
    }
    return decodeText(await readQuickly(path, file), path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return null;
    if (errorCode(error) === 'EACCES')
      throw new InputError(`${path} may not be read. Check its permissions.`);
    throw error;
  }
}

/** Null if there is no such file, or it cannot be read. */
export async function bytesIn(path: string): Promise<Buffer | null> {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    return file === undefined ? null : await readQuickly(path, file);
  } catch {
    return null;
  }
}

/** A read in the background takes four trips to another thread, which cost far more than a small file does. */
async function readQuickly(path: string, file: Stats): Promise<Buffer> {
  if (!file.isFile() || file.size > SMALL_BYTES) return readFile(path);
  // A pipe that has just taken the file's place must not stop this process.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function decodeText(bytes: Uint8Array, name: string): string {
  const text = legacyHookDecode(bytes);
  // The decoder puts this mark in the place of bytes that it cannot read, but a UTF-8 file may hold one of its own.
  if (text.includes('\uFFFD') && !isUtf8(bytes))
    throw new InputError(`${name} is not UTF-8 text. Save it again as UTF-8.`);
  return text.replaceAll(/\r\n?/g, '\n');
}
