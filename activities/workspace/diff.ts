import { splitNul, textOf } from './git.ts';
import { unpushedUpTo } from './history.ts';
import { uninterrupted, withWorktree, type Workspace } from './workspace.ts';

/** The patch between two commits. It is not redacted. */
export function diffOf(workspace: Workspace, from: string, to: string): Promise<string> {
  return withWorktree(workspace, uninterrupted(), async ({ git }) =>
    textOf(
      await git.run([
        'diff-tree',
        '-r',
        '--patch',
        '--find-renames',
        '--no-ext-diff',
        '--no-textconv',
        from,
        to,
      ]),
    ),
  );
}

/** The files under these folders that a push would change. What a merge only took in from the remote is not among them. */
export function unpushedFilesIn(workspace: Workspace, folders: readonly string[]): Promise<string[]> {
  return withWorktree(workspace, uninterrupted(), async (tree) => {
    const options = ['--format=', '--name-only', '--no-renames', '--full-history', '-c', '-z'];
    const listed = await tree.git.run(['log', ...options, ...unpushedUpTo(tree, 'HEAD'), ...folders]);
    return [...new Set(splitNul(textOf(listed)).map((path) => path.trim()))].filter(Boolean);
  });
}
