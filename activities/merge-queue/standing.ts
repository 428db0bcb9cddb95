import { z } from 'zod';
import type { Candidate, MergeActivities, Standing } from '../../workflows/merge-queue/activities.ts';
import type { GitHubApi } from '../github/api.ts';
import { listChecks } from '../github/checks.ts';
import { compare } from '../github/commits.ts';
import { type Protection, readProtection } from '../github/protection.ts';
import { readPullRequest } from '../github/pull-requests.ts';
import { readVerdicts } from '../github/verdicts.ts';
import { repoSettings, type Services } from '../issue/context.ts';
import { countedChecks } from '../issue/counted-checks.ts';

const READ_REVIEW = `query ReviewDecision($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id reviewDecision isMergeQueueEnabled } }
}`;
const MARK_READY = `mutation MarkReady($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { id } }
}`;

const reviewSchema = z.object({
  id: z.string(),
  reviewDecision: z.string().nullable(),
  isMergeQueueEnabled: z.boolean(),
});

export async function readStanding(services: Services, candidate: Candidate): Promise<Standing> {
  const { config, github: api } = services;
  const { repo, number, sha } = candidate;
  const settings = repoSettings(config, repo);
  const protection = await readProtection(api, repo, settings.baseBranch);
  const checks = await countedChecks(services, repo, sha, protection);
  // After the checks, or a check that ends between the two reads would pass for an unmet rule.
  const pullRequest = await readPullRequest(api, settings, number);
  const { common } = await compare(api, repo, sha, protection.tip);
  return {
    pullRequest,
    checks,
    base: { tip: protection.tip, held: common },
    ...(await judgeProtection(api, candidate, protection)),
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

export async function ensureReadyForReview(api: GitHubApi, candidate: Candidate): Promise<void> {
  await api.graphql(candidate.repo, MARK_READY, { id: (await readReview(api, candidate)).id }, z.unknown());
}

/** GitHub lets an admin's token through and may call the pull request clean, so the rules are judged here. */
async function judgeProtection(
  api: GitHubApi,
  candidate: Candidate,
  { isProtected, requiredApprovals, requiresMergeQueue }: Protection,
): Promise<Pick<Standing, 'lacksReview' | 'requiresGitHubQueue'>> {
  if (!isProtected) return { lacksReview: false, requiresGitHubQueue: false };
  const { reviewDecision, isMergeQueueEnabled } = await readReview(api, candidate);
  const requiresGitHubQueue = requiresMergeQueue || isMergeQueueEnabled;
  if (reviewDecision !== null || requiredApprovals === 0)
    return { lacksReview: (reviewDecision ?? 'APPROVED') !== 'APPROVED', requiresGitHubQueue };
  // The decision can leave rulesets out. An approval that they hold to be stale has been dismissed.
  const verdicts = await readVerdicts(api, candidate.repo, { number: candidate.number, commits: 'any' });
  return {
    lacksReview: verdicts.changesRequested || verdicts.approvals < requiredApprovals,
    requiresGitHubQueue,
  };
}

async function readReview(
  api: GitHubApi,
  { repo, number }: Candidate,
): Promise<z.output<typeof reviewSchema>> {
  const [owner, name] = repo.split('/');
  const reply = z.object({ repository: z.object({ pullRequest: reviewSchema }) });
  return (await api.graphql(repo, READ_REVIEW, { owner, name, number }, reply)).repository.pullRequest;
}
