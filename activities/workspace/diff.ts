import { splitNul, textOf } from './git.ts';
import { unpushedUpTo } from './history.ts';
import { findSecret } from './secret-scan.ts';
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

/** What the commits after `from` brought that should never have been pushed. */
export function faultsSince(
  workspace: Workspace,
  from: string,
  folders: readonly string[],
): Promise<{ files: string[]; secret: string | null }> {
  return withWorktree(workspace, uninterrupted(), async ({ git }) => {
    const commits = (await git.run(['rev-list', `${from}..HEAD`])).split('\n').filter(Boolean);
    const found =
      commits.length === 0 ? null : await findSecret(git, workspace.internal.host.redactor, commits);
    const listed =
      folders.length === 0
        ? ''
        : await git.run(['diff-tree', '-r', '-z', '--name-only', from, 'HEAD', '--', ...folders]);
    return { files: splitNul(textOf(listed)), secret: found?.secret ?? null };
  });
}

/** The files under these folders that a push would change. What a merge only took in from the remote is not among them. */
export function unpushedFilesIn(workspace: Workspace, folders: readonly string[]): Promise<string[]> {
  return withWorktree(workspace, uninterrupted(), async (tree) => {
    if (folders.length === 0) return [];
    const options = ['--format=', '--name-only', '--no-renames', '--full-history', '-c', '-z'];
    const listed = await tree.git.run(['log', ...options, ...unpushedUpTo(tree, 'HEAD'), ...folders]);
    return [...new Set(splitNul(textOf(listed)).map((path) => path.trim()))].filter(Boolean);
  });
}
