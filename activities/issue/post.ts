import type { Comment, IssueRef } from '../../workflows/issue/activities.ts';
import { STATUS_NAMES } from '../../workflows/issue/status.ts';
import { startOf } from '../agents/excerpt.ts';
import { ensureLinearComment } from '../linear/comments.ts';
import type { IssueContext } from './context.ts';
import type { Audience } from './wording/audience.ts';

/** Linear does not state its limit, so this stays under GitHub's. */
export const MAX_BODY_LENGTH = 60_000;

type Poster = Pick<IssueContext, 'config' | 'directory' | 'linear' | 'redactor'>;

export function audienceFor({ config, directory }: Poster, issue: Pick<IssueRef, 'key'>): Audience {
  const team = directory.teams.find((candidate) => issue.key.startsWith(`${candidate.key}-`));
  return {
    name: (status) => `**${team?.states[status]?.name ?? STATUS_NAMES[status]}**`,
    isSimple: config.lifecycle.board === 'simple',
    githubApproval: config.lifecycle.githubApproval,
    engineeringReview: config.lifecycle.engineeringReview && config.lifecycle.board === 'detailed',
  };
}

/** Every comment leaves through here, redacted. */
export function post(
  context: Poster,
  { issue, key }: { issue: Pick<IssueRef, 'id' | 'key'>; key: string },
  write: (audience: Audience) => string,
): Promise<Comment> {
  const body = write(audienceFor(context, issue));
  return ensureLinearComment(context.linear, {
    issueId: issue.id,
    key,
    body: startOf(context.redactor.redact(body), MAX_BODY_LENGTH),
  });
}
