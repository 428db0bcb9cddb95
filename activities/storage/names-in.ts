import { readdir } from 'node:fs/promises';
import { errorCode } from '../../config/text-file.ts';

/** A folder that was never made is an empty one. */
export function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  });
}
