import { permanent } from '../failures.ts';
import { REMOTE_BRANCHES } from './clone.ts';
import { type Git, textOf } from './git.ts';
import type { Worktree } from './workspace.ts';

export interface Author {
  name: string;
  email: string;
}

export interface CommitDetails {
  message: string;
  author: Author;
}

/** The fetched commits of the base branch and of the workspace's own, which the remote may not have. */
export async function remoteTips(
  git: Git,
  source: string,
  branches: { base: string; own: string },
): Promise<{ base: string; own: string | null }> {
  const refs = [branches.base, branches.own].map((branch) => REMOTE_BRANCHES + branch);
  const listed = await git.run(['for-each-ref', '--format=%(objectname) %(refname)', ...refs]);
  const lines = textOf(listed).split('\n');
  const [base, own] = refs.map((ref) => lines.find((line) => line.slice(41) === ref)?.slice(0, 40));
  if (base === undefined) {
    throw permanent(`${source} has no branch \`${branches.base}\`. Set \`baseBranch\` to one that it has.`);
  }
  return { base, own: own ?? null };
}

export function headOf(git: Git): Promise<string> {
  return git.run(['rev-parse', '--verify', 'HEAD']);
}

/** Whether `commit` is `ancestor` or comes after it. */
export async function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  return (
    commit === ancestor || (await git.ask(['merge-base', '--is-ancestor', ancestor, commit])).exitCode === 0
  );
}

/** Arguments for `rev-list` that select the commits up to `commit` which the remote lacks. */
export function unpushedUpTo({ record }: Worktree, commit: string): string[] {
  return [commit, '--not', '--remotes=origin', ...(record.shared === null ? [] : [record.shared]), '--'];
}

/** Writes a commit object, and moves no branch. */
export function writeCommit(
  git: Git,
  {
    tree,
    parents,
    message,
    author,
    date,
  }: CommitDetails & { tree: string; parents: string[]; date?: string },
): Promise<string> {
  return git.run(['commit-tree', ...parents.flatMap((parent) => ['-p', parent]), tree], {
    input: `${message.replaceAll('\0', '').trim()}\n`,
    env: {
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_AUTHOR_DATE: date,
      GIT_COMMITTER_NAME: author.name,
      GIT_COMMITTER_EMAIL: author.email,
      GIT_COMMITTER_DATE: date,
    },
  });
}
