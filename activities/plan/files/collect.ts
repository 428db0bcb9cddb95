import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Artifact } from '../../../workflows/plan/result.ts';
import { isWithin, trace } from '../../process/real-path.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { sha256 } from '../../storage/stable-id.ts';

/** A file as the agent left it. These bytes are checked and kept, whatever happens to the file later. */
export interface Collected extends Artifact {
  content: Buffer;
  mode: number;
}

export interface CollectRules {
  maxFileBytes: number;
  maxTaskBytes: number;
  redactor: Redactor;
}

/** Reads the files that a task had to leave in its folder, and says what is wrong with the others. */
export async function collect(
  folder: string,
  names: readonly string[],
  { maxFileBytes, maxTaskBytes, redactor }: CollectRules,
): Promise<{ files: Collected[]; problems: string[] }> {
  const root = trace(folder).real;
  let room = maxTaskBytes;

  async function read(path: string): Promise<Collected | string> {
    const { real } = trace(join(root, path));
    if (!isWithin(real, root)) return 'is a link out of the workspace';
    const stats = await lstat(real).catch(() => null);
    if (stats === null) return 'does not exist';
    if (!stats.isFile()) return 'is not a plain file';
    if (stats.size > maxFileBytes) return `has ${stats.size} bytes, and the limit is ${maxFileBytes}`;
    if (stats.size > room) return `takes the task's files past their limit of ${maxTaskBytes} bytes`;
    room -= stats.size;
    const content = await readFile(real).catch(() => null);
    if (content === null) return 'cannot be read';
    const secret = redactor.find(content.toString());
    if (secret !== null) return `holds the secret ${secret}`;
    const mode = stats.mode & 0o100 ? 0o777 : 0o666;
    return { path, bytes: content.length, sha256: sha256(content), content, mode };
  }

  const files: Collected[] = [];
  const problems: string[] = [];
  for (const name of names) {
    const found = await read(name);
    if (typeof found === 'string') problems.push(`${name} ${found}.`);
    else files.push(found);
  }
  return { files, problems };
}

export function artifactOf({ path, bytes, sha256: hash }: Artifact): Artifact {
  return { path, bytes, sha256: hash };
}
