import { z } from 'zod';
import { json, type Reply } from '../http.ts';
import { ApiError, found, paged, pullOf, type Context, type Routes } from './route.ts';
import type { User } from './records.ts';
import { pullShape, pullUrl, timestamp } from './shapes.ts';

const text = z.string().max(65_536);
const VERDICTS = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' };

const NewReview = z.object({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']).optional(),
  body: text.default(''),
  commit_id: z.string().optional(),
  comments: z.array(z.object({ path: z.string(), body: text.min(1), line: z.int().optional() })).default([]),
});
const NewReviewComment = z.union([
  z.object({ body: text.min(1), in_reply_to: z.int() }),
  z.object({ body: text.min(1), commit_id: z.string(), path: z.string(), line: z.int().optional() }),
]);

type Review = Omit<z.infer<typeof NewReview>, 'comments'> & {
  comments: { path: string; body: string; line?: number | null; in_reply_to_id?: number }[];
};

export const REVIEW_ROUTES: Routes = {
  'GET /pulls/{pull_number}/reviews': (context) => paged(context.url, pullOf(context).reviews),
  'POST /pulls/{pull_number}/reviews': async (context) =>
    json(200, await submitReview(context, NewReview.parse(context.input))),
  'GET /collaborators/{username}/permission'({ hub, params }) {
    const account = found([...hub.accounts.values()].find(({ user }) => user.login === params.username));
    return json(200, { permission: account.mayWrite ? 'write' : 'read', user: account.user });
  },
  'GET /pulls/{pull_number}/comments': (context) => paged(context.url, pullOf(context).reviewComments),
  'POST /pulls/{pull_number}/comments': createReviewComment,
  'GET /issues/{issue_number}/comments': (context) => paged(context.url, pullOf(context).comments),
  'POST /issues/{issue_number}/comments'(context) {
    const pull = pullOf(context);
    const { body } = z.object({ body: text.min(1) }).parse(context.input);
    const comment = { ...authored(context, 'issuecomment-'), body };
    pull.comments.push(comment);
    pull.updatedAt = Date.now();
    const issue = { number: pull.number, pull_request: { html_url: pullUrl(context.repo, pull) } };
    announce(context, 'issue_comment', { action: 'created', issue, comment });
    return json(201, comment);
  },
};

async function submitReview(
  context: Context,
  { event, body, comments, ...request }: Review,
): Promise<object> {
  const { repo, account } = context;
  const pull = pullOf(context);
  const refuse = (reason: string): ApiError => new ApiError(422, 'Unprocessable Entity', [reason]);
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
  pull.updatedAt = Date.now();
  announce(context, 'pull_request_review', {
    action: 'submitted',
    // The webhook spells the state in lower case, unlike the API.
    review: { ...review, state: state.toLowerCase() },
    pull_request: pullShape(repo, pull),
  });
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
  return submit({ path: parent.path, line: parent.line, body: request.body, in_reply_to_id: parent.id });
}

function authored(context: Context, anchor: string): { id: number; user: User } & Record<string, unknown> {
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

function announce(context: Context, event: string, payload: object): void {
  context.hub.announce(context.repo, context.account.user, event, String(pullOf(context).number), payload);
}
