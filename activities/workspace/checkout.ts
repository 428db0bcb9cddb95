import { existsSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { removeFolder, restoreFile } from './folders.ts';
import { checkoutState, gitIn, isOnDisk, localBranch, type Workspace } from './workspace.ts';

/**
 * Makes the folder a worktree of the clone, on its local branch or, if that is new, at `start`.
 * `git worktree add` cannot be resumed after a kill, so its files are written here, as
 * gitrepository-layout(5) describes them, and each folder appears whole or not at all.
 */
export async function ensureCheckout(
  workspace: Workspace,
  start: string,
  signal: AbortSignal,
): Promise<void> {
  if (!isOnDisk(workspace)) {
    const commit = (await lastCommit(workspace, signal)) ?? start;
    await removeFolder(checkoutState(workspace));
    const partial = await emptyFolder(partialOf(workspace));
    await gitIn(workspace, signal, partial).run(['reset', '--quiet', '--hard', commit, '--']);
    await rename(partial, workspace.path);
  }

  // Pawl never reads these two, but the agent's own git does.
  const gitFile = join(workspace.path, '.git');
  if (!(await lstat(gitFile).catch(() => null))?.isFile()) await removeFolder(gitFile);
  await restoreFile(gitFile, `gitdir: ${workspace.internal.gitDir}\n`);
  await restoreFile(join(workspace.internal.gitDir, 'gitdir'), `${gitFile}\n`);
}

/** The head of the local branch, whatever has become of the folder. Null if nothing was ever checked out. */
export async function lastCommit(workspace: Workspace, signal: AbortSignal): Promise<string | null> {
  await register(workspace, signal);
  const git = gitIn(workspace, signal, workspace.internal.gitDir);
  return (await git.ask(['rev-parse', '--quiet', '--verify', 'HEAD'])).stdout.trim() || null;
}

/** Removes the files, git's entry for them and the local branch. */
export async function removeCheckout(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { clone, gitDir } = workspace.internal;
  // Out of sight first: a half-deleted folder would pass for edits.
  await removeFolder(partialOf(workspace));
  if (existsSync(workspace.path)) await rename(workspace.path, partialOf(workspace));
  await removeFolder(partialOf(workspace));
  await clone.exclusively(signal, async (git) => {
    await removeFolder(gitDir);
    await git.run(['update-ref', '-d', localBranch(workspace)]);
    await git.attempt(['gc', '--auto', '--quiet']);
  });
}

async function register(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { clone, gitDir } = workspace.internal;
  if (existsSync(join(gitDir, 'HEAD'))) return;
  await keepOrphan(workspace);
  await clone.exclusively(signal, async () => {
    const partial = await emptyFolder(join(clone.path, 'worktree.partial'));
    await writeFile(join(partial, 'commondir'), '../..\n');
    await writeFile(join(partial, 'gitdir'), `${join(workspace.path, '.git')}\n`);
    await writeFile(join(partial, 'HEAD'), `ref: ${localBranch(workspace)}\n`);
    await removeFolder(gitDir);
    await mkdir(dirname(gitDir), { recursive: true });
    await rename(partial, gitDir);
  });
}

/** With its clone deleted, nothing says which of a folder's files are edits, so it is kept whole, aside. */
async function keepOrphan({ path }: Workspace): Promise<void> {
  if (existsSync(path)) await rename(path, await mkdtemp(`${path}.kept-`));
}

async function emptyFolder(path: string): Promise<string> {
  await removeFolder(path);
  await mkdir(path, { recursive: true, mode: 0o700 });
  return path;
}

function partialOf(workspace: Workspace): string {
  return `${workspace.path}.partial`;
}
