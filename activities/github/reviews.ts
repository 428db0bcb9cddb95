import { z } from 'zod';
import { defusedMarkdown } from '../markdown/defuse.ts';
import type { GitHubApi } from './api.ts';
import { paged } from './pages.ts';

const REPO = 'GET /repos/{owner}/{repo}';

const written = z.object({
  id: z.number(),
  user: z.object({ login: z.string(), type: z.string() }).nullable(),
  body: z.string().nullable(),
  html_url: z.string(),
});
const reviewSchema = written.extend({
  state: z.string(),
  submitted_at: z.string().nullish(),
  commit_id: z.string().nullable(),
});
const commentSchema = written.extend({
  created_at: z.string(),
  updated_at: z.string().optional(),
  performed_via_github_app: z.object({}).nullish(),
});
const inlineSchema = commentSchema.extend({
  path: z.string(),
  /** Null once the line has changed. */
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  diff_hunk: z.string().nullish(),
  pull_request_review_id: z.number().nullable(),
  in_reply_to_id: z.number().nullish(),
});
const permissionReply = z.object({ permission: z.string() });

export type Written = z.output<typeof written>;
export type Review = z.output<typeof reviewSchema>;

export interface PullRef {
  repo: string;
  number: number;
}

export function listReviews(api: GitHubApi, { repo, number }: PullRef): Promise<Review[]> {
  return listAll(api, repo, 'pulls/{pull_number}/reviews', { pull_number: number }, reviewSchema);
}

export function listInlineComments(
  api: GitHubApi,
  { repo, number }: PullRef,
): Promise<z.output<typeof inlineSchema>[]> {
  return listAll(api, repo, 'pulls/{pull_number}/comments', { pull_number: number }, inlineSchema);
}

export function listComments(
  api: GitHubApi,
  { repo, number }: PullRef,
): Promise<z.output<typeof commentSchema>[]> {
  return listAll(api, repo, 'issues/{issue_number}/comments', { issue_number: number }, commentSchema);
}

/** Each reviewer's latest verdict. A later comment does not cancel one. */
export function standingVerdicts(reviews: readonly Review[]): Review[] {
  const verdicts = reviews.filter(({ state }) =>
    ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state),
  );
  return [...new Map(verdicts.map((review) => [review.user?.login, review])).values()];
}

/** On a public repo anyone can review, and a member of its organisation may still only read. */
export async function mayWrite(api: GitHubApi, repo: string, user: Written['user']): Promise<boolean> {
  if (user?.type !== 'User') return false;
  const route = `${REPO}/collaborators/{username}/permission`;
  const reply = await api.sendExpecting([404], repo, route, { username: user.login }, permissionReply);
  return 'value' in reply && ['admin', 'write'].includes(reply.value.permission);
}

/** GitHub takes no id of ours, so the comment carries its own in a line that is not shown. */
export async function ensurePullComment(
  api: GitHubApi,
  pull: PullRef,
  id: string,
  body: string,
): Promise<void> {
  if ((await listComments(api, pull)).some((comment) => markOf(comment) === id)) return;
  const input = { issue_number: pull.number, body: `<!-- pawl ${id} -->\n${defusedMarkdown(body)}` };
  await api.send(pull.repo, 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments', input, z.unknown());
}

export function markOf({ body }: Written): string | null {
  return /^<!-- pawl (\S+) -->/.exec(body ?? '')?.[1] ?? null;
}

async function listAll<T>(
  api: GitHubApi,
  repo: string,
  path: string,
  which: object,
  item: z.ZodType<T>,
): Promise<T[]> {
  const items: T[] = [];
  for await (const one of paged((page) =>
    api.send(repo, `${REPO}/${path}`, { ...which, ...page }, z.array(item)),
  ))
    items.push(one);
  return items;
}
