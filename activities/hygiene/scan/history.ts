import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Git, gitAt, type GitHost, splitNul, textOf } from '../../workspace/git.ts';

const MAX_COMMITS = 20_000;

/** When each file that the repo has, or once had, was last committed, in seconds. Empty outside git. */
export type History = ReadonlyMap<string, number>;

/** Git for reading a user's own repo. Null if the folder is none. */
export function gitInRepo(host: GitHost, top: string, signal: AbortSignal): Git | null {
  const gitDir = join(top, '.git');
  // Only commands that write are recorded in a process file.
  return existsSync(gitDir) ? gitAt(host, { gitDir, workTree: top, processFile: '', signal }) : null;
}

/** One call to git, however many files there are. */
export async function readHistory(host: GitHost, top: string, signal: AbortSignal): Promise<History> {
  const dates = new Map<string, number>();
  // A repo with no commit yet fails here, with no output.
  const log = await gitInRepo(host, top, signal)?.attempt([
    'log',
    `--max-count=${MAX_COMMITS}`,
    '--format=/%ct',
    '--name-only',
    '--no-renames',
    '--no-show-signature',
    '-z',
  ]);
  let date = 0;
  for (const field of splitNul(textOf(log?.stdout ?? ''))) {
    // No path in a commit starts with a slash.
    if (field.startsWith('/')) date = Number(field.slice(1));
    else {
      const file = join(top, field.replace(/^\n/, ''));
      dates.set(file, Math.max(date, dates.get(file) ?? 0));
    }
  }
  return dates;
}
