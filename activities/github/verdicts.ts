import type { GitHubApi } from './api.ts';
import { listReviews, mayWrite, standingVerdicts } from './reviews.ts';

/** The verdicts of people with write access. An approval counts only if it was given on one of `commits`. */
export async function readVerdicts(
  api: GitHubApi,
  repo: string,
  { number, commits }: { number: number; commits: readonly string[] | 'any' },
): Promise<{ approvals: number; changesRequested: boolean }> {
  const verdicts = [];
  for (const review of standingVerdicts(await listReviews(api, { repo, number }))) {
    if (await mayWrite(api, repo, review.user)) verdicts.push(review);
  }
  return {
    approvals: verdicts.filter(
      ({ state, commit_id }) =>
        state === 'APPROVED' && (commits === 'any' || commits.includes(commit_id ?? '')),
    ).length,
    changesRequested: verdicts.some(({ state }) => state === 'CHANGES_REQUESTED'),
  };
}
