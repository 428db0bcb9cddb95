import type { TurnOrder } from '../../workflows/issue/activities.ts';
import { startOf } from '../agents/excerpt.ts';
import { type Discussion, readDiscussion } from '../linear/comments.ts';
import { type IssueContext, repoSettings } from './context.ts';

const MAX_TEXT_LENGTH = 60_000;
const MAX_COMMENTS_LENGTH = 100_000;

/** What every prompt about an issue is told. It is read just before the turn, so people's edits count. */
export async function readBrief(
  { config, linear }: IssueContext,
  { site, planCommentId }: TurnOrder,
): Promise<object> {
  const { key, title, description, parent, comments } = await readDiscussion(linear, site.issue.id);
  const { baseBranch, validate } = repoSettings(config, site.repo);
  const others = comments.filter(({ id }) => id !== planCommentId);
  const shown = latestThatFit(others);
  return {
    key,
    title,
    description: startOf(description, MAX_TEXT_LENGTH),
    parent: parent && { ...parent, description: startOf(parent.description, MAX_TEXT_LENGTH) },
    plan: comments.find(({ id }) => id === planCommentId)?.body ?? null,
    comments: shown,
    omitted: others.length - shown.length,
    repo: site.repo,
    baseBranch,
    validate,
  };
}

function latestThatFit(comments: Discussion['comments']): Discussion['comments'] {
  let room = MAX_COMMENTS_LENGTH;
  return comments
    .map((comment) => ({ ...comment, body: startOf(comment.body, MAX_TEXT_LENGTH) }))
    .toReversed()
    .filter(({ body }) => (room -= body.length) >= 0)
    .toReversed();
}
