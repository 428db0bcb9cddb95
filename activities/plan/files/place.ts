import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Artifact } from '../../../workflows/plan/result.ts';
import { isWithin, targetOf, trace } from '../../process/real-path.ts';
import { sha256 } from '../../storage/stable-id.ts';
import type { Collected } from './collect.ts';
import { IN_TRANSIT } from './snapshot.ts';

/** Who may be overwritten in the user's folder. */
export interface Destination {
  root: string;
  force: boolean;
  /** Pawl's own config and data, by their real paths. */
  reserved: readonly string[];
  /** What this run has put there itself. */
  own: readonly Artifact[];
}

/** Why a file may not be put in the workspace, or null. */
export function obstacleTo({ root, force, reserved, own }: Destination, name: string): string | null {
  const { real } = trace(join(root, name));
  if (!isWithin(real, root))
    return 'leaves the workspace through a link. Remove the link, or name another file';
  const parts = real.slice(root.length).split('/');
  if (reserved.some((path) => isWithin(real, path)) || parts.includes('.git'))
    return "is Pawl's or git's own, and a plan may not write it";
  if (parts.includes('node_modules')) return 'leads into node_modules, where a plan may not write';
  if (!existsSync(real) && targetOf(real) === null) {
    let folder = dirname(real);
    while (!existsSync(folder)) folder = dirname(folder);
    return statSync(folder).isDirectory()
      ? null
      : `needs a folder where the file ${folder} is. Move that away`;
  }
  if (!lstatSync(real).isFile()) return 'is there already, and is not a plain file. Move it away';
  if (force || own.some((file) => file.path === name && isIntact(root, file))) return null;
  return 'is there already. Pass --force to overwrite it';
}

export function isIntact(root: string, file: Artifact): boolean {
  const path = join(root, file.path);
  if (!existsSync(path)) return false;
  const stats = statSync(path);
  return stats.isFile() && stats.size === file.bytes && sha256(readFileSync(path)) === file.sha256;
}

/** A reader sees each file whole or not at all, and a failed write replaces none of them. */
export async function placeFiles(root: string, files: readonly Collected[]): Promise<void> {
  const moves = files.map(({ path, content, mode }) => {
    const to = trace(join(root, path)).real;
    // The name is fixed, so that a retry takes away what a crash has left.
    return { to, from: join(dirname(to), `.${sha256(path).slice(0, 12)}${IN_TRANSIT}`), content, mode };
  });
  try {
    for (const { from, to, content, mode } of moves) {
      await mkdir(dirname(to), { recursive: true });
      await rm(from, { force: true });
      const kept = statSync(to, { throwIfNoEntry: false })?.mode;
      await writeFile(from, content, { mode: kept ?? mode, flag: 'wx' });
    }
    for (const { from, to } of moves) await rename(from, to);
  } finally {
    await Promise.allSettled(moves.map(({ from }) => rm(from, { force: true })));
  }
}
