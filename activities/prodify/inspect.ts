import type { Attempt } from '../../workflows/prodify/activities.ts';
import { findWeakenedTests } from '../guard/weakened-tests.ts';
import { code } from '../markdown/quote.ts';
import type { RunContext } from '../runs/context.ts';
import { type Git, splitNul, textOf } from '../workspace/git.ts';
import { findSecret } from '../workspace/secret-scan.ts';
import { agentCheckout, withGit } from './checkouts.ts';
import { covers } from './scope.ts';
import { scopeOf, stepOf } from './steps.ts';
import type { StoredRun } from './store.ts';

const MAX_NAMED = 10;

/** A renamed file counts under both its names. */
export async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  return splitNul(await git.run(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to])).map(
    textOf,
  );
}

/** What git alone shows to be wrong with an attempt. */
export async function faultsOf(
  context: RunContext,
  run: StoredRun,
  { step, base, commit }: Attempt,
): Promise<string[]> {
  const { redactor } = context;
  const { copy, validate } = run.settings;
  const since = (from: string): Promise<string[]> =>
    withGit(context, run, (git) => changedPaths(git, from, commit));
  const changed = await since(base);
  const own = base === run.progress.head ? changed : await since(run.progress.head);
  // A step that another tool committed has that tool's artifacts beside it.
  const paths = changed.filter((path) => own.includes(path) || !covers(['.prodify'], path));
  if (paths.length === 0) return ['Nothing changed.'];

  const listed = (what: string, isWrong: (path: string) => boolean): string[] => {
    const wrong = paths.filter(isWrong);
    const more = wrong.length > MAX_NAMED ? ` and ${wrong.length - MAX_NAMED} more` : '';
    return wrong.length === 0 ? [] : [`${what}: ${wrong.slice(0, MAX_NAMED).map(code).join(', ')}${more}.`];
  };
  const { files } = stepOf(run, step);
  const span = { from: base, to: commit, commands: validate };
  const weakenings = await findWeakenedTests(await agentCheckout(context, run), span);
  const leak = await withGit(context, run, (git) => findSecret(git, redactor, [commit]));
  return [
    ...listed("It changes files outside the step's declared files", (path) => !covers(files, path)),
    ...listed("It changes files outside the run's scope", (path) => !covers(scopeOf(run, step), path)),
    ...listed('It changes files that no step may', (path) => covers(['.prodify', ...copy], path)),
    ...weakenings.map(({ path, detail }) => `It weakens the tests in ${code(path)}: ${detail}`),
    ...(leak === null ? [] : [`It holds the value of ${leak.secret}.`]),
  ].map((fault) => redactor.redact(fault));
}
