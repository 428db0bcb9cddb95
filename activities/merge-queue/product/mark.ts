import { bytesOf } from '../../workspace/git.ts';
import { type CommitDetails, headOf, writeCommit } from '../../workspace/history.ts';
import { treeWith } from '../../workspace/trees.ts';
import { moveTo, uninterrupted, withWorktree, type Workspace } from '../../workspace/workspace.ts';
import { initializedMarker, MARKER_PATH, parseMarker } from './marker-text.ts';

const NEW_MARKER = '{ "initializationStatus": "initialized" }\n';

/** Commits the marker as `initialized`, in a workspace with no edits. Git writes it, so no link can lead it astray. */
export function markInitialized(workspace: Workspace, details: CommitDetails): Promise<void> {
  return withWorktree(workspace, uninterrupted(), async (worktree) => {
    const { git } = worktree;
    const head = await headOf(git);
    const stored = await git.attempt(['cat-file', 'blob', `${head}:${MARKER_PATH}`]);
    const text = stored.exitCode === 0 ? bytesOf(stored.stdout).toString() : '';
    const state = parseMarker(text);
    if (state === 'initialized') return;
    const input = state === null ? NEW_MARKER : initializedMarker(text);
    const blob = await git.run(['hash-object', '-w', '--stdin'], { input });
    const tree = await treeWith(worktree, head, new Map([[MARKER_PATH, `100644 ${blob}`]]));
    await moveTo(worktree, await writeCommit(git, { ...details, tree, parents: [head] }));
  });
}
