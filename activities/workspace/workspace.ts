import { existsSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { permanent, transient } from '../failures.ts';
import { withLock } from '../process/lock.ts';
import { endRecorded } from '../process/recorded-process.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { followAgent, showToAgent } from './agent-git.ts';
import type { Clone } from './clone.ts';
import { damaged, hasItsChecksum, isBrokenJson, isDamage, removeBrokenJson } from './damage.ts';
import { removeFolder } from './folders.ts';
import { type Git, gitAt, type GitHost } from './git.ts';
import { withLfs } from './lfs.ts';
import { headIn, textIn } from './ref-files.ts';

/** Leads from a worktree's entry to its clone. */
export const COMMON_DIR = '../..\n';

export interface Workspace {
  id: string;
  path: string;
  /** What git must be able to read when it runs inside the workspace. No other workspace's unpushed work is there. */
  gitDirs: string[];
  /** Pawl's files for this workspace: beyond the agent's reach, and removed with it. */
  stateDir: string;
  /** For the functions of this folder. */
  internal: {
    host: GitHost;
    clone: Clone;
    name: string;
    gitDir: string;
    lockDir: string;
    /** Fixes the clone and then the workspace. The caller holds the workspace's lock. */
    repair(signal: AbortSignal): Promise<void>;
  };
}

const recordSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  source: z.string(),
  /** Names on the remote. Null for a checkout of one commit. */
  branches: z.object({ base: z.string(), own: z.string() }).nullable(),
  /** The commit of the base branch that the workspace last started from, or a checkout's one commit. */
  startedAt: z.string().nullable(),
  /** The commit of its own remote branch that it last pushed or took in. */
  shared: z.string().nullable(),
  /** Commits that were on the base branch when the work took them in. The files stand on the last. */
  bases: z.array(z.string()).default([]),
  /** Pawl's commit that takes out what the base has dropped. Folding it would lose its message. */
  takenOutBy: z.string().nullable().default(null),
  /** Set while the files are being changed to another commit's, so that a crash cannot pass for edits. */
  movingTo: z.string().nullable(),
});
export type WorkspaceRecord = z.infer<typeof recordSchema>;

/** A workspace that the caller holds the lock of. */
export interface Worktree {
  workspace: Workspace;
  git: Git;
  record: WorkspaceRecord;
}

/** For work that is short and local. */
export function uninterrupted(): AbortSignal {
  return new AbortController().signal;
}

/** Named after the workspace, not the remote branch, so that no two workspaces can ever share one. */
export function localBranch(workspace: Workspace): string {
  return `refs/heads/${workspace.internal.name}`;
}

/** A file that describes the files on disk, and so is dropped whenever they are checked out anew. */
export function checkoutState(workspace: Workspace, file = ''): string {
  return join(workspace.stateDir, 'checkout', file);
}

/** Null also for one that is damaged, which `ensure` writes anew. */
export async function readRecord(stateDir: string): Promise<WorkspaceRecord | null> {
  const path = join(stateDir, 'workspace.json');
  return (await isBrokenJson(path)) ? null : readStored(path, recordSchema);
}

export async function saveRecord(tree: Worktree, change: Partial<WorkspaceRecord>): Promise<void> {
  tree.record = { ...tree.record, ...change };
  await writeStored(join(tree.workspace.stateDir, 'workspace.json'), tree.record);
}

export function branchesOf({ record }: Worktree): { base: string; own: string } {
  if (record.branches === null)
    throw permanent(`The workspace ${record.id} holds one commit, and no branch.`);
  return record.branches;
}

export function gitIn(workspace: Workspace, signal: AbortSignal, workTree = workspace.path): Git {
  const { host, clone, gitDir } = workspace.internal;
  return withLfs(
    gitAt(host, { gitDir, workTree, processFile: processFileOf(workspace), signal }),
    clone.path,
  );
}

export function isOnDisk({ path, internal }: Workspace): boolean {
  return existsSync(path) && existsSync(join(internal.gitDir, 'HEAD'));
}

/** Takes the workspace's lock, and clears away what a killed git left. Work that meets damage runs again after a repair. */
export function withWorkspaceLock<T>(
  workspace: Workspace,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const { clone, gitDir, lockDir, name } = workspace.internal;
  return withLock(lockDir, `workspace_${name}`, signal, async () => {
    // A trial's file says, by being there, that the work must be taken out again.
    await removeBrokenJson(workspace.stateDir, ['trial.json']);
    if (await removeBrokenJson(checkoutState(workspace))) await removeFolder(checkoutState(workspace));
    await endRecorded(processFileOf(workspace));
    const locked = ['index', 'HEAD', 'ORIG_HEAD'].map((file) => join(gitDir, file));
    locked.push(join(clone.path, localBranch(workspace)));
    for (const file of locked) rmSync(`${file}.lock`, { force: true });
    return work().catch(async (error: unknown) => {
      if (!isDamage(error)) throw error;
      await workspace.internal.repair(signal);
      return work();
    });
  });
}

export function withWorktree<T>(
  workspace: Workspace,
  signal: AbortSignal,
  work: (tree: Worktree) => Promise<T>,
): Promise<T> {
  return withWorkspaceLock(workspace, signal, async () => {
    const record = await readRecord(workspace.stateDir);
    if (record === null || !existsSync(workspace.path)) {
      throw transient(`The workspace at ${workspace.path} is gone, and must be made again.`);
    }
    await takeOver(workspace, signal);
    const tree = { workspace, git: gitIn(workspace, signal), record };
    await finishMove(tree);
    const result = await work(tree);
    await showToAgent(workspace, tree.git);
    return result;
  });
}

/** Before Pawl's git runs on files that are there: looks for the damage that git would not report, and for an agent's commits. */
export async function takeOver(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { clone, gitDir } = workspace.internal;
  const index = join(gitDir, 'index');
  const [head, commonDir, hasIndex] = await Promise.all([
    headIn(gitDir, clone.path),
    textIn(gitDir, 'commondir'),
    existsSync(index) && hasItsChecksum(index),
    clone.restoreConfig(),
  ]);
  if (head === null || commonDir !== COMMON_DIR) throw damaged(`${gitDir} is not whole.`);
  const git = gitIn(workspace, signal);
  if (!hasIndex) {
    await rm(index, { force: true });
    await git.run(['read-tree', head]);
  }
  await followAgent(workspace, git, head);
}

/** Only for a tree with no edits. After a crash, whoever comes next finishes the move. */
export async function moveTo(
  tree: Worktree,
  commit: string,
  change: Partial<WorkspaceRecord> = {},
): Promise<void> {
  await saveRecord(tree, { ...change, movingTo: commit });
  await finishMove(tree);
}

export async function finishMove(tree: Worktree): Promise<void> {
  if (tree.record.movingTo === null) return;
  await tree.git.run(['reset', '--quiet', '--hard', tree.record.movingTo, '--']);
  await showToAgent(tree.workspace, tree.git);
  await saveRecord(tree, { movingTo: null });
}

function processFileOf(workspace: Workspace): string {
  return join(workspace.stateDir, 'git-process.json');
}
