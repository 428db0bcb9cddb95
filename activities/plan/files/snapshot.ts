import { constants, type Dirent } from 'node:fs';
import { copyFile, lstat, mkdir, readdir, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { InputError } from '../../../config/input-error.ts';
import { errorCode } from '../../../config/text-file.ts';
import { isWithin, trace } from '../../process/real-path.ts';

const MAX_FILES = 20_000;
const MAX_BYTES = 500_000_000;
/** Ends the name of a file that is on its way into the workspace. */
export const IN_TRANSIT = '.pawl-tmp';

/** The user's folder, by its real path, and what no task gets a copy of. */
export interface Source {
  root: string;
  leavesOut(path: string): boolean;
}

interface Entry {
  name: string;
  kind: 'folder' | 'file' | 'link' | 'packages';
}

/** Each task gets a copy of the workspace, so it must be of a size that can be copied. */
export async function checkSize(source: Source): Promise<void> {
  let files = 0;
  let bytes = 0;
  for await (const { name, kind } of entriesOf(source)) {
    if (kind === 'file') bytes += (await lstat(join(source.root, name)).catch(() => null))?.size ?? 0;
    if (++files <= MAX_FILES && bytes <= MAX_BYTES) continue;
    throw new InputError(
      `${source.root} is past the limit of ${MAX_FILES} files or ${MAX_BYTES / 1e6} MB for a workspace. Name a smaller folder with --workspace.`,
    );
  }
}

/** A `node_modules` is only linked, so the workspace must stay readable from the copy. */
export async function copySnapshot(source: Source, target: string, signal: AbortSignal): Promise<void> {
  for await (const { name, kind } of entriesOf(source)) {
    signal.throwIfAborted();
    const [from, to] = [join(source.root, name), join(target, name)];
    if (kind === 'folder') await mkdir(to);
    else if (kind === 'file') await copyFile(from, to, constants.COPYFILE_FICLONE).catch(skipUnreadable);
    else await symlink(kind === 'link' ? linkTarget(source.root, from) : from, to);
  }
}

/** A link within the workspace must lead within the copy, or a task would write through it. */
function linkTarget(root: string, link: string): string {
  const { real } = trace(link);
  return isWithin(real, root) ? relative(dirname(link), real) || '.' : real;
}

async function* entriesOf(source: Source, folder = ''): AsyncGenerator<Entry> {
  const found = await readdir(join(source.root, folder), { withFileTypes: true }).catch(skipUnreadable);
  for (const entry of found ?? []) {
    const name = join(folder, entry.name);
    const kind = kindOf(entry);
    if (kind === null || source.leavesOut(join(source.root, name))) continue;
    yield { name, kind };
    if (kind === 'folder') yield* entriesOf(source, name);
  }
}

function kindOf(entry: Dirent): Entry['kind'] | null {
  if (entry.name === '.git' || entry.name.endsWith(IN_TRANSIT)) return null;
  if (entry.name === 'node_modules') return 'packages';
  if (entry.isSymbolicLink()) return 'link';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : null;
}

/** The user may be at work in the folder, and may keep files there that they cannot read themselves. */
function skipUnreadable(error: unknown): undefined {
  if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'EACCES') throw error;
  return undefined;
}
