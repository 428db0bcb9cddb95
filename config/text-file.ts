import { readFile, stat } from 'node:fs/promises';
import { InputError } from './input-error.ts';

export function errorCode(error: unknown): unknown {
  return typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined;
}

/** Reads a file that a person wrote, or null if there is none. A BOM, UTF-16 and CRLF read as a clean file. */
export async function readTextFile(path: string, maxBytes: number): Promise<string | null> {
  try {
    const file = await stat(path);
    if (file.isDirectory()) throw new InputError(`${path} is a folder. Name a file.`);
    if (file.size > maxBytes) {
      throw new InputError(
        `${path} has ${file.size} bytes, and the limit is ${maxBytes}. Is it the right file?`,
      );
    }
    return decodeText(await readFile(path), path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return null;
    if (errorCode(error) === 'EACCES')
      throw new InputError(`${path} may not be read. Check its permissions.`);
    throw error;
  }
}

export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replaceAll(/\r\n?/g, '\n');
  } catch {
    throw new InputError(`${name} is not UTF-8 text. Save it again as UTF-8.`);
  }
}

export function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  return 'utf-8';
}
