import type { GitHubApi } from './api.ts';
import { listReviews, mayWrite, standingVerdicts } from './reviews.ts';

/** The verdicts of people with write access. An approval counts only for the commit that it was given on. */
export async function readVerdicts(
  api: GitHubApi,
  repo: string,
  { number, sha }: { number: number; sha: string },
): Promise<{ approvals: number; changesRequested: boolean }> {
  const verdicts = [];
  for (const review of standingVerdicts(await listReviews(api, { repo, number }))) {
    if (await mayWrite(api, repo, review.user)) verdicts.push(review);
  }
  return {
    approvals: verdicts.filter(({ state, commit_id }) => state === 'APPROVED' && commit_id === sha).length,
    changesRequested: verdicts.some(({ state }) => state === 'CHANGES_REQUESTED'),
  };
}
