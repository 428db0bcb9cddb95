import { join } from 'node:path';
import { bytesIn } from '../../config/text-file.ts';

/*
 * Refs, read as gitrepository-layout(5) describes them. That starts no process, works where git would stop at
 * damage, and runs nothing under config that an agent can write.
 */

export function isCommitId(text: string): boolean {
  return /^[0-9a-f]{40}$/.test(text);
}

/** Empty if there is no such file. */
export async function textIn(folder: string, file: string): Promise<string> {
  return (await bytesIn(join(folder, file)))?.toString() ?? '';
}

/** Objects by their refs' names, from lines such as those of `packed-refs`. One that was cut short is left out. */
export function parseRefs(lines: string): Map<string, string> {
  return new Map(
    [...lines.matchAll(/^([0-9a-f]{40}) (refs\/[^\s\0]+)\n/gm)].map(([, id = '', name = '']) => [name, id]),
  );
}

export function formatRefs(refs: Iterable<[string, string]>): string {
  return [...refs].map(([name, id]) => `${id} ${name}\n`).join('');
}

/** Null if HEAD names no commit. A worktree has its branches in the clone, `commonDir`. */
export async function headIn(gitDir: string, commonDir = gitDir): Promise<string | null> {
  const head = (await textIn(gitDir, 'HEAD')).trim();
  const branch = /^ref: (refs\/\S+)$/.exec(head)?.[1];
  const id =
    branch === undefined
      ? head
      : ((await bytesIn(join(commonDir, branch)))?.toString() ??
        parseRefs(await textIn(commonDir, 'packed-refs')).get(branch) ??
        '');
  return isCommitId(id.trim()) ? id.trim() : null;
}

/** What a ref's log holds, oldest first. */
export async function logOf(
  gitDir: string,
  ref: string,
): Promise<{ from: string; to: string; reason: string }[]> {
  const lines = (await textIn(gitDir, join('logs', ref))).matchAll(/^(\w{40}) (\w{40}) [^\t\n]*\t?(.*)$/gm);
  return [...lines].map(([, from = '', to = '', reason = '']) => ({ from, to, reason }));
}
