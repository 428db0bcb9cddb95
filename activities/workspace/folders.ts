import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { bytesIn, errorCode } from '../../config/text-file.ts';

export async function removeFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    if (errorCode(error) !== 'EACCES' && errorCode(error) !== 'EPERM') throw error;
    // Go, for one, makes the folders of its module cache read-only.
    await promisify(execFile)('chmod', ['-R', 'u+rwX', path], { env: { PATH: '/usr/bin:/bin' } });
    await rm(path, { recursive: true, force: true });
  }
}

/** For a checkout, with its tens of thousands of installed files. `rm` is several times as quick as Node. */
export async function removeLargeFolder(path: string): Promise<void> {
  if (!existsSync(path)) return;
  const removing = promisify(execFile)('rm', ['-rf', '--', path], { env: { PATH: '/usr/bin:/bin' } });
  await removing.catch(() => removeFolder(path));
}

/** Puts back a small file of git's that something else may have rewritten. */
export async function restoreFile(path: string, content: string): Promise<void> {
  if ((await bytesIn(path))?.toString() !== content) await writeFileAtomic(path, content);
}
