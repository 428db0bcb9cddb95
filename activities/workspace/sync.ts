import { permanent } from '../failures.ts';
import { editsIn, isEmpty } from './edits.ts';
import { type Git, splitNul, textOf } from './git.ts';
import { type Author, contains, headOf, remoteTips, writeCommit } from './history.ts';
import type { RepoSource } from './remote.ts';
import { branchesOf, moveTo, saveRecord, withWorktree, type Workspace, type Worktree } from './workspace.ts';

const MAX_PATHS = 50;

export type SyncResult =
  { outcome: 'synced'; head: string } | { outcome: 'conflict'; with: 'branch'; paths: string[] };

type Merged = { head: string } | { conflicts: string[] };

/**
 * Takes in what people pushed to the branch and, with `takeBase`, the base where that merges cleanly.
 * Merges are worked out away from the files, so a conflict or a crash leaves no half of one.
 */
export async function sync(
  workspace: Workspace,
  source: RepoSource,
  { author, takeBase }: { author: Author; takeBase: boolean },
  signal: AbortSignal,
): Promise<SyncResult> {
  await workspace.internal.clone.fetch(source, signal);
  return withWorktree(workspace, signal, async (tree) => {
    const { git } = tree;
    const branches = branchesOf(tree);
    const [before, tips] = await Promise.all([headOf(git), remoteTips(git, source.name, branches)]);

    const taken =
      tips.own === null ? { head: before } : await takeBranch(tree, before, tips.own, tips.base, author);
    if ('conflicts' in taken) {
      const { redactor } = workspace.internal.host;
      const paths = taken.conflicts.slice(0, MAX_PATHS).map((path) => redactor.redact(path));
      return { outcome: 'conflict', with: 'branch', paths };
    }
    const based = takeBase ? await merge(git, taken.head, tips.base, branches.base, author) : taken;
    const { head } = 'head' in based ? based : taken;

    const shared = tips.own ?? tree.record.shared;
    if (head === before) await saveRecord(tree, { shared });
    else if (isEmpty(await editsIn(tree))) await moveTo(tree, head, { shared });
    else
      throw permanent(
        `${workspace.path} has edits that are not committed, so it cannot take in new commits.`,
      );
    return { outcome: 'synced', head };
  });
}

async function takeBranch(
  tree: Worktree,
  head: string,
  remote: string,
  base: string,
  author: Author,
): Promise<Merged> {
  const { git } = tree;
  const { shared } = tree.record;
  if (shared === null || (await contains(git, remote, shared))) {
    return merge(git, head, remote, branchesOf(tree).own, author);
  }
  if (head === shared) return { head: remote };

  // A person rewrote the branch. A merge would bring back what they took out, so only the unpushed work
  // is carried over. A stand-in for their commit makes the last shared one the merge base.
  const standIn = await writeCommit(git, {
    tree: `${remote}^{tree}`,
    parents: [shared],
    message: 'Rewrite',
    author,
  });
  const merged = await mergeTrees(git, head, standIn);
  if ('conflicts' in merged) return merged;
  const takenBase = (await git.ask(['merge-base', head, base])).stdout.trim();
  const isBaseNew =
    takenBase !== '' &&
    !(await contains(git, shared, takenBase)) &&
    !(await contains(git, remote, takenBase));
  const message = textOf(
    await git.run(['log', '-1', '--first-parent', '--no-merges', '--format=%B', head, '--']),
  );
  const parents = isBaseNew ? [remote, takenBase] : [remote];
  return { head: await writeCommit(git, { tree: merged.tree, parents, message, author }) };
}

async function merge(
  git: Git,
  ours: string,
  theirs: string,
  branch: string,
  author: Author,
): Promise<Merged> {
  const common = (await git.ask(['merge-base', ours, theirs])).stdout.trim();
  if (common === theirs) return { head: ours };
  if (common === ours) return { head: theirs };
  if (common === '') throw permanent(`\`${branch}\` shares no history with Pawl's work. Was it replaced?`);
  const merged = await mergeTrees(git, ours, theirs);
  if ('conflicts' in merged) return merged;
  const message = `Merge branch '${branch}'`;
  return { head: await writeCommit(git, { tree: merged.tree, parents: [ours, theirs], message, author }) };
}

/** With conflicts, the tree holds their markers. */
export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string } | { tree: string; conflicts: string[] }> {
  const flags = ['--write-tree', '--name-only', '--no-messages', '-z'];
  const { exitCode, stdout, complaint } = await git.attempt(['merge-tree', ...flags, ours, theirs]);
  const [tree, ...conflicts] = splitNul(textOf(stdout));
  if (tree === undefined || exitCode > 1) {
    throw permanent(`\`git merge-tree\` failed: ${complaint}\nPawl needs git 2.38 or later.`);
  }
  return exitCode === 0 ? { tree } : { tree, conflicts };
}
