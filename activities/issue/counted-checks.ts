import { type CountedChecks, readChecks } from '../github/checks.ts';
import { type Protection, readProtection } from '../github/protection.ts';
import { repoSettings, type Services } from './context.ts';

/** A commit's checks: those that config names or the base branch requires, or all where neither names any. */
export async function countedChecks(
  { config, github }: Services,
  name: string,
  ref: string,
  protection?: Protection,
): Promise<CountedChecks> {
  const { repo, baseBranch, checks } = repoSettings(config, name);
  const { requiredChecks } = protection ?? (await readProtection(github, repo, baseBranch));
  return readChecks(github, repo, ref, [...new Set([...checks, ...requiredChecks])]);
}
