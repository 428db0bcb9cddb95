import { rm } from 'node:fs/promises';
import { splitNul } from './git.ts';
import { unpushedUpTo } from './history.ts';
import { installedFiles } from './installed.ts';
import { onDisk, readStatus, type Status, statusAgainstHead } from './status.ts';
import { uninterrupted, withWorktree, type Workspace, type Worktree } from './workspace.ts';

/** What differs from HEAD, without what `setup` installed. */
export async function editsIn({ git, workspace }: Worktree): Promise<Status> {
  const [status, isInstalled] = await Promise.all([statusAgainstHead(git), installedFiles(workspace)]);
  return { ...status, untracked: status.untracked.filter((path) => !isInstalled(path)) };
}

export function isEmpty({ modified, deleted, untracked }: Status): boolean {
  return modified.length + deleted.length + untracked.length === 0;
}

/** The paths that a commit would hold now, as bytes. Those that were deleted since the last are among them. */
export function ownFiles(workspace: Workspace): Promise<string[]> {
  return withWorktree(workspace, uninterrupted(), async (tree) => {
    const { untracked } = await editsIn(tree);
    return [...splitNul(await tree.git.run(['ls-files', '-z'])), ...untracked];
  });
}

/** Whether removing the workspace would lose nothing. */
export async function isAllPushed(tree: Worktree): Promise<boolean> {
  const unpushed = await tree.git.run(['rev-list', '--max-count=1', ...unpushedUpTo(tree, 'HEAD')]);
  return unpushed === '' && isEmpty(await editsIn(tree));
}

/** Back to HEAD. Ignored files stay, and so does what `setup` installed. */
export function discardChanges(workspace: Workspace): Promise<void> {
  return withWorktree(workspace, uninterrupted(), discardEdits);
}

export async function discardEdits(tree: Worktree): Promise<void> {
  const { git, workspace } = tree;
  if (isEmpty(await editsIn(tree))) return;
  await git.run(['reset', '--quiet', '--hard']);
  const isInstalled = await installedFiles(workspace);
  for (;;) {
    const added = (await readStatus(git)).untracked.filter((path) => !isInstalled(path));
    // New ignore rules go first and alone: they may hide new files, or expose ignored ones.
    const rules = added.filter((path) => /(^|\/)\.gitignore$/.test(path));
    await removePaths(workspace, rules.length > 0 ? rules : added);
    if (rules.length === 0) return;
  }
}

export async function removePaths(workspace: Workspace, paths: readonly string[]): Promise<void> {
  for (const path of paths) await rm(onDisk(workspace, path), { recursive: true, force: true });
}
