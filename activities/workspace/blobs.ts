import { type Git, splitNul, textOf } from './git.ts';

export interface StoredFile {
  path: string;
  blob: string;
  bytes: number;
}

/** The regular files of a commit: no links, and no submodules. With `paths`, only those. */
export async function filesAt(
  git: Git,
  commit: string,
  paths: readonly string[] = [],
): Promise<StoredFile[]> {
  return splitNul(await git.run(['ls-tree', '-r', '-l', '-z', commit, '--', ...paths])).flatMap((entry) => {
    const [, blob, bytes, path] = /^100\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    return blob === undefined || path === undefined
      ? []
      : [{ path: textOf(path), blob, bytes: Number(bytes) }];
  });
}

/** Each file's text by its path, from one git process. */
export async function readFiles(git: Git, files: readonly StoredFile[]): Promise<Map<string, string>> {
  if (files.length === 0) return new Map();
  const input = files.map(({ blob }) => `${blob}\n`).join('');
  const output = await git.run(['cat-file', '--batch'], { input });
  let at = 0;
  return new Map(
    files.map(({ path, bytes }) => {
      const start = output.indexOf('\n', at) + 1;
      at = start + bytes + 1;
      return [path, textOf(output.slice(start, start + bytes))];
    }),
  );
}
