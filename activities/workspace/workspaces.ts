import { join, resolve } from 'node:path';
import type { Environment } from '../process/environment.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { removeCheckout } from './checkout.ts';
import { type Clone, cloneOf } from './clone.ts';
import {
  type BranchRequest,
  type CommitRequest,
  ensureAtCommit,
  ensureOnBranch,
  type Previous,
} from './ensure.ts';
import { removeFolder } from './folders.ts';
import {
  isOnDisk,
  readRecord,
  uninterrupted,
  withWorkspaceLock,
  withWorktree,
  type Workspace,
} from './workspace.ts';

export interface Workspaces {
  /**
   * Fetches, and mends whatever a crash left. A workspace with no work of its own moves to the remote branch
   * or the fresh base; edits and unpushed commits are never reset.
   */
  ensure(request: BranchRequest, signal: AbortSignal): Promise<Workspace>;
  /** A clean checkout of one commit, which belongs to no remote branch. */
  ensureDetached(request: CommitRequest, signal: AbortSignal): Promise<Workspace>;
  /** Null if there is none, or if it needs `ensure` to be whole again. */
  open(id: string): Promise<Workspace | null>;
  remove(id: string): Promise<void>;
}

export function createWorkspaces(settings: {
  dataDir: string;
  redactor: Redactor;
  env: Environment;
}): Workspaces {
  const dataDir = resolve(settings.dataDir);
  const host = { env: settings.env, redactor: settings.redactor };
  const clones = new Map<string, Clone>();
  const stateDirOf = (id: string): string => join(dataDir, 'workspace-state', fileNameFor(id));

  function locate(id: string, sourceName: string): Workspace {
    const clone = clones.get(sourceName) ?? cloneOf(host, dataDir, sourceName);
    clones.set(sourceName, clone);
    const name = fileNameFor(id);
    const gitDir = join(clone.path, 'worktrees', name);
    return {
      id,
      path: join(dataDir, 'workspaces', name),
      gitDirs: [clone.path],
      stateDir: stateDirOf(id),
      internal: { host, clone, name, gitDir, lockDir: join(dataDir, 'locks') },
    };
  }

  async function find(id: string): Promise<Previous> {
    const record = await readRecord(stateDirOf(id));
    return record && { workspace: locate(id, record.source), record };
  }

  return {
    async ensure(request, signal) {
      const workspace = locate(request.id, request.source.name);
      await workspace.internal.clone.fetch(request.source, signal);
      await withWorkspaceLock(workspace, signal, async () =>
        ensureOnBranch(workspace, await find(request.id), request, signal),
      );
      return workspace;
    },

    async ensureDetached(request, signal) {
      const workspace = locate(request.id, request.source.name);
      await withWorkspaceLock(workspace, signal, async () =>
        ensureAtCommit(workspace, await find(request.id), request, signal),
      );
      return workspace;
    },

    async open(id) {
      const found = await find(id);
      if (found === null || !isOnDisk(found.workspace)) return null;
      // Nobody may edit files that are halfway between two commits.
      if (found.record.movingTo !== null)
        await withWorktree(found.workspace, uninterrupted(), async () => {});
      return found.workspace;
    },

    async remove(id) {
      const found = await find(id);
      if (found === null) return removeFolder(stateDirOf(id));
      const signal = uninterrupted();
      await withWorkspaceLock(found.workspace, signal, async () => {
        await removeCheckout(found.workspace, signal);
        await removeFolder(found.workspace.stateDir);
      });
    },
  };
}
