import type { RepairJob } from '../../../workflows/merge-queue/repair.ts';
import type { Weakening } from '../../../workflows/shared/guard.ts';
import { findWeakenedTests } from '../../guard/weakened-tests.ts';
import { entriesAt, treeWith } from '../../workspace/trees.ts';
import { uninterrupted, withWorktree, type Workspace } from '../../workspace/workspace.ts';

interface Repaired {
  job: RepairJob;
  start: string;
  commit: string;
  conflicts: string[];
  commands: readonly string[];
}

/**
 * A file with markers has no tests to compare with, so the result is held against each side's version of it.
 * What the other side removed on purpose, in a change that people reviewed, is not the repair's doing.
 */
export async function weakenedByRepair(
  workspace: Workspace,
  { job, start, commit, conflicts, commands }: Repaired,
): Promise<Weakening[]> {
  const between = (from: string, to: string): Promise<Weakening[]> =>
    findWeakenedTests(workspace, { from, to, commands });
  if (conflicts.length === 0) return between(start, commit);

  const { common, branch, base } = await withWorktree(workspace, uninterrupted(), async (tree) => {
    const as = async (side: string): Promise<string> =>
      treeWith(tree, start, await entriesAt(tree.git, side, conflicts));
    const fork = await tree.git.run(['merge-base', job.head, job.base]);
    return { common: await as(fork), branch: await as(job.head), base: await as(job.base) };
  });
  const beyond = async (side: string, other: string): Promise<Weakening[]> => {
    const found = await between(side, commit);
    const meant = found.length === 0 ? [] : (await between(common, other)).map(nameOf);
    return found.filter((weakening) => !meant.includes(nameOf(weakening)));
  };
  const all = [...(await beyond(branch, base)), ...(await beyond(base, branch))];
  return [...new Map(all.map((weakening) => [nameOf(weakening), weakening])).values()];
}

function nameOf({ kind, path, detail }: Weakening): string {
  return JSON.stringify([kind, path, detail]);
}
