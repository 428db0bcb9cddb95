import type { ChecksFacts } from '../../workflows/issue/facts.ts';
import { readChecks } from '../github/checks.ts';
import { requiredChecks } from '../github/required-checks.ts';
import { repoSettings, type Services } from './context.ts';

/** A commit's checks: those that config names or the base branch requires, or all where neither names any. */
export async function countedChecks(
  { config, github }: Services,
  name: string,
  ref: string,
): Promise<ChecksFacts> {
  const { repo, baseBranch, checks } = repoSettings(config, name);
  return readChecks(github, repo, ref, [
    ...new Set([...checks, ...(await requiredChecks(github, repo, baseBranch))]),
  ]);
}
