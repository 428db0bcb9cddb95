import type { TurnOrder } from '../../workflows/issue/activities.ts';
import { startOf } from '../agents/excerpt.ts';
import type { Discussion } from '../linear/comments.ts';
import { type IssueContext, repoSettings } from './context.ts';
import { isHeard } from './points.ts';

const MAX_TEXT_LENGTH = 60_000;
const MAX_COMMENTS_LENGTH = 100_000;

/** What every prompt about an issue is told. It is read just before the turn, so people's edits count. */
export function briefOf(
  context: IssueContext,
  { site, planCommentId }: TurnOrder,
  { key, title, description, parent, comments }: Discussion,
): object {
  const { baseBranch, validate, allowCiChanges } = repoSettings(context.config, site.repo);
  const others = comments.filter((comment) => comment.id !== planCommentId && isHeard(context, comment));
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
    mayChangeCi: allowCiChanges,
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
