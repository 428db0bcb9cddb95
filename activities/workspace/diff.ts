import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeFolder } from './folders.ts';
import { textOf } from './git.ts';
import { gitIn, uninterrupted, withWorktree, type Workspace } from './workspace.ts';

/** The patch between two commits, by the attributes of the first: a change could mark its own files as binary. It is not redacted. */
export function diffOf(
  workspace: Workspace,
  from: string,
  to: string,
  paths: readonly string[] = [],
): Promise<string> {
  return withWorktree(workspace, uninterrupted(), async () => {
    // In an empty folder, git takes the attributes from the index.
    const folder = join(workspace.stateDir, 'diff');
    await removeFolder(folder);
    await mkdir(folder);
    const git = gitIn(workspace, uninterrupted(), folder);
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git.run(['read-tree', from], { env });
    const flags = ['-r', '--patch', '--find-renames', '--no-ext-diff', '--no-textconv'];
    return textOf(await git.run(['diff-tree', ...flags, from, to, '--', ...paths], { env }));
  });
}
