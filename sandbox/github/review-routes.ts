import { z } from 'zod';
import { json, type Reply } from '../http.ts';
import { ApiError, found, paged, pullOf, type Context, type Routes } from './route.ts';
import type { Pull, User } from './records.ts';
import { pullShape, pullUrl, timestamp } from './shapes.ts';

const text = z.string().max(65_536);
const VERDICTS = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' };

const Said = z.object({ body: text.min(1) });
const NewReview = z.object({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']).optional(),
  body: text.default(''),
  commit_id: z.string().optional(),
  comments: z.array(z.object({ path: z.string(), body: text.min(1), line: z.int().optional() })).default([]),
});
const NewReviewComment = z.union([
  Said.extend({ in_reply_to: z.int() }),
  Said.extend({ commit_id: z.string(), path: z.string(), line: z.int().optional() }),
]);

type Review = Omit<z.infer<typeof NewReview>, 'comments'> & {
  comments: { path: string; body: string; line?: number | null; in_reply_to_id?: number }[];
};

export const REVIEW_ROUTES: Routes = {
  'GET /pulls/{pull_number}/reviews': (context) => paged(context.url, pullOf(context).reviews),
  'POST /pulls/{pull_number}/reviews': async (context) =>
    json(200, await submitReview(context, NewReview.parse(context.input))),
  'PUT /pulls/{pull_number}/reviews/{review_id}/dismissals'(context) {
    const { hub, repo, account, params } = context;
    const pull = pullOf(context);
    z.object({ message: text.min(1) }).parse(context.input);
    const review = found(pull.reviews.find(({ id }) => String(id) === params.review_id));
    if (!account.mayWrite) throw new ApiError(403, 'Must have write access to dismiss a review');
    if (review.state !== 'APPROVED' && review.state !== 'CHANGES_REQUESTED')
      throw refuse(`Can not dismiss a ${review.state.toLowerCase()} pull request review`);
    hub.dismiss(repo, account.user, pull, review);
    return json(200, review);
  },
  'GET /collaborators/{username}/permission'({ hub, params }) {
    const account = found([...hub.accounts.values()].find(({ user }) => user.login === params.username));
    return json(200, { permission: account.mayWrite ? 'write' : 'read', user: account.user });
  },
  'GET /pulls/{pull_number}/comments': (context) => paged(context.url, pullOf(context).reviewComments),
  'POST /pulls/{pull_number}/comments': createReviewComment,
  'POST /pulls/{pull_number}/comments/{comment_id}/replies': (context) =>
    createReviewComment({
      ...context,
      input: { ...Said.parse(context.input), in_reply_to: Number(context.params.comment_id) },
    }),
  'GET /issues/{issue_number}/comments'(context) {
    const since = Date.parse(context.url.searchParams.get('since') ?? '') || 0;
    const comments = pullOf(context).comments.filter(({ updated_at }) => Date.parse(updated_at) >= since);
    return paged(context.url, comments);
  },
  'POST /issues/{issue_number}/comments'(context) {
    const pull = pullOf(context);
    const comment = { ...authored(context, 'issuecomment-'), ...Said.parse(context.input) };
    pull.comments.push(comment);
    announceComment(context, pull, { action: 'created', comment });
    return json(201, comment);
  },
  'PATCH /issues/comments/{comment_id}'(context) {
    const { pull, comment } = commentOf(context);
    const changes = { body: { from: comment.body } };
    Object.assign(comment, Said.parse(context.input), { updated_at: timestamp() });
    announceComment(context, pull, { action: 'edited', comment, changes });
    return json(200, comment);
  },
  'DELETE /issues/comments/{comment_id}'(context) {
    const { pull, comment } = commentOf(context);
    pull.comments = pull.comments.filter((each) => each !== comment);
    announceComment(context, pull, { action: 'deleted', comment });
    return { status: 204, headers: {}, body: '' };
  },
};

function refuse(reason: string): ApiError {
  return new ApiError(422, 'Unprocessable Entity', [reason]);
}

function commentOf({ repo, params }: Context): { pull: Pull; comment: Pull['comments'][number] } {
  const all = repo.pulls.flatMap((pull) => pull.comments.map((comment) => ({ pull, comment })));
  return found(all.find(({ comment }) => String(comment.id) === params.comment_id));
}

async function submitReview(
  context: Context,
  { event, body, comments, ...request }: Review,
): Promise<object> {
  const { hub, repo, account } = context;
  const pull = pullOf(context);
  if (pull.author.id === account.user.id) {
    if (event === 'APPROVE') throw refuse('Review Can not approve your own pull request');
    if (event === 'REQUEST_CHANGES') throw refuse('Review Can not request changes on your own pull request');
  }
  if (event && event !== 'APPROVE' && body === '' && comments.length === 0) throw refuse('Body is required');
  const { files } = await repo.spanOf(pull);
  if (comments.some(({ path }) => !files.some(({ filename }) => filename === path))) {
    throw refuse('Path could not be resolved');
  }

  const commit_id = request.commit_id ?? pull.head.sha;
  const state = event ? VERDICTS[event] : 'PENDING';
  const submitted_at = event && timestamp();
  const review = { ...authored(context, 'pullrequestreview-'), body, state, commit_id, submitted_at };
  pull.reviews.push(review);
  if (!event) return review;

  for (const { line = null, ...comment } of comments) {
    const place = { line, commit_id, pull_request_review_id: review.id };
    pull.reviewComments.push({ ...authored(context, 'discussion_r'), ...comment, ...place });
  }
  hub.reviewChanged(repo, account.user, pull, 'submitted', review);
  for (const comment of pull.reviewComments.filter((each) => each.pull_request_review_id === review.id)) {
    const payload = { action: 'created', comment, pull_request: pullShape(repo, pull) };
    hub.announce(repo, account.user, 'pull_request_review_comment', String(pull.number), payload);
  }
  if (pull.closedAt === null) hub.tellLinear(repo, pull, 'review');
  return review;
}

/** A lone inline comment or a reply comes wrapped in a review of its own, as on GitHub. */
async function createReviewComment(context: Context): Promise<Reply> {
  const { reviewComments } = pullOf(context);
  const request = NewReviewComment.parse(context.input);
  const submit = async (comment: Review['comments'][number], commit_id?: string): Promise<Reply> => {
    await submitReview(context, { event: 'COMMENT', body: '', commit_id, comments: [comment] });
    return json(201, reviewComments.at(-1));
  };
  if ('path' in request) return submit(request, request.commit_id);
  const parent = reviewComments.find(({ id }) => id === request.in_reply_to);
  if (!parent) throw new ApiError(404, 'Parent comment not found');
  return submit({
    path: parent.path,
    line: parent.line,
    body: request.body,
    in_reply_to_id: parent.in_reply_to_id ?? parent.id,
  });
}

function authored(
  context: Context,
  anchor: string,
): { id: number; user: User; updated_at: string } & Record<string, unknown> {
  const id = context.hub.nextId();
  return {
    id,
    user: context.account.user,
    author_association: context.account.mayWrite ? 'MEMBER' : 'NONE',
    html_url: `${pullUrl(context.repo, pullOf(context))}#${anchor}${id}`,
    created_at: timestamp(),
    updated_at: timestamp(),
  };
}

function announceComment({ hub, repo, account }: Context, pull: Pull, payload: object): void {
  pull.updatedAt = Date.now();
  const issue = { number: pull.number, pull_request: { html_url: pullUrl(repo, pull) } };
  hub.announce(repo, account.user, 'issue_comment', String(pull.number), { ...payload, issue });
}
