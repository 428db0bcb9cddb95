import type { MergeActivities, Standing, StandingRequest } from '../../workflows/merge-queue/activities.ts';
import type { GitHubApi } from '../github/api.ts';
import { listChecks } from '../github/checks.ts';
import { compare } from '../github/commits.ts';
import { readProtection } from '../github/protection.ts';
import { readPullRequest } from '../github/pull-requests.ts';
import { repoSettings, type Services } from '../issue/context.ts';
import { countedChecks } from '../issue/counted-checks.ts';
import { requestsChanges } from '../issue/feedback.ts';
import { judgeProtection } from './protection.ts';

export async function readStanding(services: Services, request: StandingRequest): Promise<Standing> {
  const { config, github: api } = services;
  const { repo, number, sha, handled } = request;
  const settings = repoSettings(config, repo);
  const protection = await readProtection(api, repo, settings.baseBranch);
  const { areProof, ...checks } = await countedChecks(services, repo, sha, protection);
  // After the checks, or a check that ends between the two reads would pass for an unmet rule.
  const pullRequest = await readPullRequest(api, settings, number);
  const { common } = await compare(api, repo, sha, protection.tip);
  return {
    pullRequest,
    checks,
    isTestedInCi: areProof,
    base: { tip: protection.tip, held: common },
    ...(await judgeProtection(api, request, protection, settings.mergeMethod)),
    requestsChanges: await requestsChanges(services, { repo, number }, handled),
  };
}

export async function judgeChecks(
  api: GitHubApi,
  { repo, sha, names }: { repo: string; sha: string; names: string[] },
): ReturnType<MergeActivities['judgeChecks']> {
  const checks = (await listChecks(api, repo, sha)).filter(({ name }) => names.includes(name));
  if (checks.length === 0) return 'absent';
  if (checks.some(({ result }) => result === 'pending')) return 'pending';
  const isRed = (name: string): boolean =>
    checks.some((check) => check.name === name && check.result === 'failed');
  return names.every(isRed) ? 'red' : 'green';
}
