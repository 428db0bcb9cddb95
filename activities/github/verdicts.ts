import { z } from 'zod';
import type { GitHubApi } from './api.ts';
import { paged } from './pages.ts';

const reviewsReply = z.array(
  z.object({
    user: z.object({ id: z.number(), type: z.string() }).nullable(),
    author_association: z.string(),
    state: z.string(),
    commit_id: z.string().nullable(),
  }),
);

/** On a public repo anyone can review. */
const INSIDERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];
/** A later comment does not cancel a verdict. */
const VERDICTS = ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'];

/** Each reviewer's latest verdict. An approval counts only for the commit that it was given on. */
export async function readVerdicts(
  api: GitHubApi,
  repo: string,
  { number, sha }: { number: number; sha: string },
): Promise<{ approvals: number; changesRequested: boolean }> {
  const route = 'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews';
  const latest = new Map<number, z.output<typeof reviewsReply>[number]>();
  for await (const review of paged((page) =>
    api.send(repo, route, { pull_number: number, ...page }, reviewsReply),
  )) {
    const { user, author_association: association, state } = review;
    if (user?.type === 'User' && INSIDERS.includes(association) && VERDICTS.includes(state))
      latest.set(user.id, review);
  }
  const verdicts = [...latest.values()];
  return {
    approvals: verdicts.filter(({ state, commit_id }) => state === 'APPROVED' && commit_id === sha).length,
    changesRequested: verdicts.some(({ state }) => state === 'CHANGES_REQUESTED'),
  };
}
