import { cp, lstat, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Attempt } from '../../workflows/prodify/activities.ts';
import { isWithin, trace } from '../process/real-path.ts';
import type { RunContext } from '../runs/context.ts';
import { commitAll } from '../workspace/commit.ts';
import type { Git } from '../workspace/git.ts';
import type { Author } from '../workspace/history.ts';
import { checkOut, withGit } from './checkouts.ts';
import { changedPaths } from './inspect.ts';
import { covers } from './scope.ts';
import { stepOf } from './steps.ts';
import type { StoredRun } from './store.ts';

/** The work on a step that awaited validation when its run was taken over: uncommitted edits, or else the last commit. */
export async function findAttempt(
  context: RunContext,
  run: StoredRun,
  { step, author }: { step: string; author: Author },
): Promise<Pick<Attempt, 'base' | 'commit'> | null> {
  const { repo, edits, start } = run.settings;
  const workspace = await checkOut(context, run, 'agent', start);
  for (const path of edits) {
    const [source, target] = [join(repo, path), join(workspace.path, path)];
    // A link in the repo could lead the copy out of the checkout.
    if (!isWithin(trace(dirname(target)).real, trace(workspace.path).real)) continue;
    await rm(target, { recursive: true, force: true });
    const found = await lstat(source).catch(() => null);
    if (found?.isDirectory() === false) await cp(source, target, { verbatimSymlinks: true });
  }
  const { head } = await commitAll(workspace, { message: `${step}, as it was taken over`, author });
  if (head !== start) return { base: start, commit: head };
  const base = await withGit(context, run, (git) => beforeLastChange(git, start, stepOf(run, step).files));
  return base === null ? null : { base, commit: start };
}

/** The parent of the last commit that changed code, if that commit changed one of these files. */
async function beforeLastChange(git: Git, head: string, files: readonly string[]): Promise<string | null> {
  const line = await git.run(['rev-list', '-1', '--first-parent', head, '--', ':!.prodify']);
  const parent = line && (await git.run(['show', '--no-patch', '--format=%P', line])).split(' ')[0];
  if (!parent) return null;
  return (await changedPaths(git, parent, head)).some((path) => covers(files, path)) ? parent : null;
}
