import type { GitHubApi } from './api.ts';
import { listReviews, mayWrite, type Review, standingVerdicts } from './reviews.ts';

/** The verdicts of people with write access. An approval counts only if it was given on one of `commits`. */
export async function readVerdicts(
  api: GitHubApi,
  repo: string,
  { number, commits }: { number: number; commits: readonly string[] | 'any' },
): Promise<{ approvals: number; changesRequested: boolean }> {
  const matters = ({ state, commit_id: commit }: Review): boolean =>
    state === 'CHANGES_REQUESTED' ||
    (state === 'APPROVED' && (commits === 'any' || commits.includes(commit ?? '')));
  // Each reviewer costs a request, so only those whose verdict would count are asked about.
  const verdicts = standingVerdicts(await listReviews(api, { repo, number })).filter(matters);
  const allowed = await Promise.all(verdicts.map(({ user }) => mayWrite(api, repo, user)));
  const states = verdicts.filter((_verdict, index) => allowed[index]).map(({ state }) => state);
  return {
    approvals: states.filter((state) => state === 'APPROVED').length,
    changesRequested: states.includes('CHANGES_REQUESTED'),
  };
}
