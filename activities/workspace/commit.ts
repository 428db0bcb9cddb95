import { editsIn, isEmpty } from './edits.ts';
import { joinNul } from './git.ts';
import { type CommitDetails, headOf, unpushedUpTo, writeCommit } from './history.ts';
import { installedFiles } from './installed.ts';
import { stopWatching } from './leftovers.ts';
import { readStatus, type Status } from './status.ts';
import { uninterrupted, withWorktree, type Workspace, type Worktree } from './workspace.ts';

const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

export interface Committed {
  head: string;
  committed: boolean;
}

/** Commits every edit, except ignored files and what `setup` installed. It makes no empty commit. */
export function commitAll(workspace: Workspace, details: CommitDetails): Promise<Committed> {
  return withWorktree(workspace, uninterrupted(), (tree) => commitEdits(tree, details));
}

export async function commitEdits(tree: Worktree, details: CommitDetails): Promise<Committed> {
  const { git } = tree;
  // If commands were cut short and never tidied up, their files can no longer be told from the agent's.
  await stopWatching(tree.workspace);
  const edits = await editsIn(tree);
  if (isEmpty(edits)) return { head: await headOf(git), committed: false };

  await stage(tree, edits);
  const staged = await git.run(['write-tree']);
  const [parent = '', parentTree] = (await git.run(['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
  if (staged === parentTree) return { head: parent, committed: false };
  const head = await writeCommit(git, { ...details, tree: staged, parents: [parent] });
  await git.run(['update-ref', 'HEAD', head, parent]);
  return { head, committed: true };
}

/**
 * Squashes the commits that the remote lacks into one, so that a secret which a later commit removed never
 * leaves in history. Merged-in commits of the remote stay as parents. Returns the new head.
 */
export function foldUnpushed(workspace: Workspace, details: CommitDetails): Promise<string> {
  return withWorktree(workspace, uninterrupted(), async (worktree) => {
    const { git } = worktree;
    const [head = '', tree = '', date] = (await git.run(['log', '-1', '--format=%H%n%T%n%cI'])).split('\n');
    const listed = await git.run([
      'rev-list',
      '--parents',
      '--topo-order',
      '--reverse',
      ...unpushedUpTo(worktree, head),
    ]);
    if (listed === '') return head;

    const commits = listed.split('\n').map((line) => line.split(' '));
    const unpushed = new Set(commits.map(([commit]) => commit));
    const pushed = [...new Set(commits.flat())].filter((commit) => !unpushed.has(commit));
    const needed =
      pushed.length > 1 ? await git.run(['merge-base', '--independent', ...pushed]) : pushed.join();
    const parents = pushed.filter((commit) => needed.includes(commit));
    const [only] = parents.length === 1 ? parents : [];
    // With the old head's date, folding twice gives the same commit.
    const folded =
      only !== undefined && (await git.run(['rev-parse', `${only}^{tree}`])) === tree
        ? only
        : await writeCommit(git, { ...details, tree, parents, date });
    await git.run(['update-ref', 'HEAD', folded, head]);
    return folded;
  });
}

async function stage({ git, workspace }: Worktree, edits: Status): Promise<void> {
  let { modified, deleted, untracked } = edits;
  // Git looks into a folder that has a `.git` of its own only once the index holds a file in it.
  // The placeholder is on no disk, so it comes back as deleted.
  const opened = new Set<string>();
  for (;;) {
    const nested = untracked.filter((path) => path.endsWith('/') && !opened.has(path));
    if (nested.length === 0) break;
    for (const folder of nested) opened.add(folder);
    const placeholders = nested.map((folder) => `100644 ${EMPTY_BLOB}\t${folder}.pawl-placeholder`);
    await git.run(['update-index', '-z', '--index-info'], { input: joinNul(placeholders) });
    ({ modified, deleted, untracked } = await readStatus(git));
    const isInstalled = await installedFiles(workspace);
    untracked = untracked.filter((path) => !isInstalled(path));
  }
  if (deleted.length > 0) {
    await git.run(['update-index', '--force-remove', '-z', '--stdin'], { input: joinNul(deleted) });
  }
  const present = [...modified, ...untracked.filter((path) => !path.endsWith('/'))];
  await git.run(['update-index', '--add', '--replace', '-z', '--stdin'], { input: joinNul(present) });
}
