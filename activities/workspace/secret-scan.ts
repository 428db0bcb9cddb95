import type { Redactor } from '../secrets/redactor.ts';
import { type Git, splitNul, textOf } from './git.ts';

/** Longer than any secret, so that one which spans two pieces of output is still seen whole. */
const OVERLAP_BYTES = 16_384;

export interface FoundSecret {
  secret: string;
  /** Null when it is in a commit's message or author. */
  path: string | null;
}

/** Looks at the messages of these commits, and at the name and the whole content of each file they write. */
export async function findSecret(
  git: Git,
  redactor: Redactor,
  commits: string[],
): Promise<FoundSecret | null> {
  const objects = new Map<string, string | null>(commits.map((commit) => [commit, null]));
  for (const { path, mode, blob } of await writtenFiles(git, commits)) {
    const secret = redactor.find(path);
    if (secret !== null) return { secret, path: redactor.redact(path) };
    if (mode !== '160000') objects.set(blob, path);
  }

  // One pass clears a clean push. Only after a hit is the object looked for, by halving.
  let suspects = [...objects.keys()];
  let secret = await secretIn(git, redactor, suspects);
  if (secret === null) return null;
  while (suspects.length > 1) {
    const half = suspects.slice(0, suspects.length >> 1);
    suspects = (await secretIn(git, redactor, half)) === null ? suspects.slice(half.length) : half;
  }
  secret = (await secretIn(git, redactor, suspects)) ?? secret;
  return { secret, path: objects.get(suspects[0] ?? '') ?? null };
}

/** For a merge, the files that differ from every parent. */
async function writtenFiles(
  git: Git,
  commits: string[],
): Promise<{ path: string; mode: string; blob: string }[]> {
  const flags = ['--stdin', '-r', '-c', '--root', '--raw', '--no-abbrev', '--no-commit-id', '-z'];
  const fields = splitNul(await git.run(['diff-tree', ...flags], { input: `${commits.join('\n')}\n` }));
  return fields.flatMap((field, at) => {
    if (at % 2 === 1) return [];
    // The modes before and after, the blobs before and after, and the kind of change.
    const parts = field.split(' ');
    const mode = parts[(parts.length - 3) / 2] ?? '';
    return mode === '000000' ? [] : [{ path: textOf(fields[at + 1] ?? ''), mode, blob: parts.at(-2) ?? '' }];
  });
}

async function secretIn(git: Git, redactor: Redactor, objects: string[]): Promise<string | null> {
  let found: string | null = null;
  let window = '';
  await git.run(['cat-file', '--batch', '--buffer'], {
    input: `${objects.join('\n')}\n`,
    onOutput(bytes) {
      window = window.slice(-OVERLAP_BYTES) + bytes;
      // Without its zero bytes, a secret in UTF-16 reads as itself.
      found ??= redactor.find(textOf(window.replaceAll('\0', '')));
    },
  });
  return found;
}
