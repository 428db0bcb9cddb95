import { existsSync } from 'node:fs';
import { permanent } from '../failures.ts';
import { ensureCheckout, lastCommit, removeCheckout } from './checkout.ts';
import { commitEdits } from './commit.ts';
import { discardEdits, editsIn, isEmpty } from './edits.ts';
import { contains, headOf, remoteTips } from './history.ts';
import type { RepoSource } from './remote.ts';
import {
  finishMove,
  gitIn,
  moveTo,
  saveRecord,
  type Workspace,
  type WorkspaceRecord,
  type Worktree,
} from './workspace.ts';

export interface BranchRequest {
  id: string;
  source: RepoSource;
  baseBranch: string;
  branch: string;
  /** The commit to start from when the remote has no such branch. If it cannot be had, the base is used. */
  startFrom?: string;
}

export interface CommitRequest {
  id: string;
  source: RepoSource;
  commit: string;
}

/** The workspace that already has the id. It may be for another branch, or even another repo. */
export type Previous = Pick<Worktree, 'workspace' | 'record'> | null;

export async function ensureOnBranch(
  workspace: Workspace,
  previous: Previous,
  { id, source, baseBranch, branch, startFrom }: BranchRequest,
  signal: AbortSignal,
): Promise<void> {
  const { clone } = workspace.internal;
  const branches = { base: baseBranch, own: branch };
  const isSame = previous?.record.source === source.name && previous.record.branches?.own === branch;
  const git = clone.reader(signal);
  if (!isSame && (await git.ask(['check-ref-format', `refs/heads/${branch}`])).exitCode !== 0) {
    throw permanent(`\`${branch}\` is not a valid name for a branch.`);
  }
  const tips = await remoteTips(git, source.name, branches);
  const isWanted = tips.own === null && startFrom !== undefined;
  const start =
    tips.own ?? (isWanted && (await clone.fetchCommit(source, startFrom, signal)) ? startFrom : tips.base);
  const position = { startedAt: start === tips.base ? start : null, shared: tips.own };

  const goesOn =
    previous !== null && (isSame || (await makeWay(previous, isWanted ? startFrom : null, source, signal)));
  const isCheckedOut = goesOn && existsSync(workspace.internal.gitDir);
  const tree = await prepare(workspace, start, signal, {
    ...(isCheckedOut
      ? previous.record
      : { version: 1, id, source: source.name, movingTo: null, ...position }),
    ...(isSame ? {} : { shared: tips.own }),
    branches,
  });
  if (!isCheckedOut) return;

  const head = await headOf(tree.git);
  if (head === start) return;
  const hasNoCommits = head === tree.record.startedAt || (await contains(tree.git, start, head));
  if (hasNoCommits && isEmpty(await editsIn(tree))) await moveTo(tree, start, position);
}

export async function ensureAtCommit(
  workspace: Workspace,
  previous: Previous,
  { id, source, commit }: CommitRequest,
  signal: AbortSignal,
): Promise<void> {
  if (!(await workspace.internal.clone.fetchCommit(source, commit, signal))) {
    throw permanent(`${source.name} has no commit \`${commit}\`. Name one that it has, by its full id.`);
  }
  if (previous !== null && (previous.record.branches !== null || previous.record.source !== source.name)) {
    await makeWay(previous, null, source, signal);
  }
  const tree = await prepare(workspace, commit, signal, {
    version: 1,
    id,
    source: source.name,
    branches: null,
    startedAt: null,
    shared: null,
    movingTo: commit,
  });
  await discardEdits(tree);
}

async function prepare(
  workspace: Workspace,
  start: string,
  signal: AbortSignal,
  record: WorkspaceRecord,
): Promise<Worktree> {
  const tree = { workspace, git: gitIn(workspace, signal), record };
  await saveRecord(tree, {});
  await ensureCheckout(workspace, start, signal);
  await finishMove(tree);
  return tree;
}

/**
 * The id is wanted for another branch. If that starts from the work that is here, the work simply goes on,
 * and the answer is true. Otherwise it is kept in the clone, under refs/pawl/kept, and the folder is cleared.
 */
async function makeWay(
  { workspace, record }: NonNullable<Previous>,
  startFrom: string | null,
  source: RepoSource,
  signal: AbortSignal,
): Promise<boolean> {
  const commit = await lastCommit(workspace, signal);
  if (commit !== null) {
    await workspace.internal.clone.restoreConfig();
    const tree = await prepare(workspace, commit, signal, record);
    if (startFrom !== null && record.source === source.name) {
      const { exitCode } = await tree.git.attempt(['merge-base', '--is-ancestor', '--', startFrom, 'HEAD']);
      if (exitCode === 0) return true;
    }
    const author = { name: 'Pawl', email: 'pawl@localhost' };
    const { head } = await commitEdits(tree, { message: 'Keep edits that were never pushed', author });
    await tree.git.run(['update-ref', `refs/pawl/kept/${workspace.internal.name}/${head}`, head]);
  }
  await removeCheckout(workspace, signal);
  return false;
}
