import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { lastShown } from './agent-git.ts';
import { keepOrphan, lastCommit } from './checkout.ts';
import { removeFolder } from './folders.ts';
import { basesOf, contains, KEEPER, mergeTrees, writeCommit } from './history.ts';
import { lentObjects } from './lent.ts';
import { gitIn, localBranch, readRecord, type Workspace, type WorkspaceRecord } from './workspace.ts';

/**
 * Fixes the clone, and gives the workspace a HEAD that is whole. Its files are not touched, so what was in a
 * commit that is lost becomes an edit again.
 */
export async function repairWorkspace(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { clone, gitDir } = workspace.internal;
  await clone.repair(signal);
  await removeFolder(lentObjects(workspace));
  const record = await readRecord(workspace.stateDir);
  const isWhole = async (commit: string | null): Promise<boolean> =>
    commit !== null && (await clone.recover(commit, signal));

  const last = (await lastCommit(workspace)) ?? (await lastShown(workspace));
  const movingTo = record?.movingTo ?? null;
  let head = (await isWhole(last)) ? last : null;
  if (head === null && record !== null && existsSync(workspace.path))
    head = await pushedPart(workspace, record, isWhole, signal);
  // Files that are halfway to a commit that is lost cannot be told from edits.
  if (head === null || (movingTo !== null && !(await isWhole(movingTo)))) {
    await keepOrphan(workspace, signal);
    return rm(join(workspace.stateDir, 'workspace.json'), { force: true });
  }
  await clone.reader(signal).run(['update-ref', localBranch(workspace), head]);
  // It may name objects that are gone.
  await rm(join(gitDir, 'index'), { force: true });
}

/** What the files were made of, less the unpushed work: the pushed branch, with the base that was last taken in. */
async function pushedPart(
  workspace: Workspace,
  record: WorkspaceRecord,
  isWhole: (commit: string) => Promise<boolean>,
  signal: AbortSignal,
): Promise<string | null> {
  const { shared } = record;
  const base = basesOf(record).at(-1) ?? record.startedAt;
  for (const commit of [shared, base]) if (commit !== null && !(await isWhole(commit))) return null;
  if (shared === null || base === null) return shared ?? base;
  const git = gitIn(workspace, signal);
  if (await contains(git, shared, base)) return shared;
  if (await contains(git, base, shared)) return base;
  const { tree } = await mergeTrees(git, shared, base);
  const message = `Merge branch '${record.branches?.base}'`;
  return writeCommit(git, { tree, parents: [shared, base], message, author: KEEPER });
}
