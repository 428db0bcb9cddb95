import { type Feedback, isHandled, type ReviewState } from '../../workflows/issue/feedback.ts';
import type { Handled } from '../../workflows/shared/pull-request.ts';
import { listReviews, type PullRef, standingVerdicts } from '../github/reviews.ts';
import { discussed, type Discussion, readDiscussion } from '../linear/comments.ts';
import { recentIssue } from '../linear/issues.ts';
import type { Services } from './context.ts';
import { gitHubPoints, gitHubTrust, linearPoints, type Point, pointId } from './points.ts';

/** One round's limits. What is beyond them makes the next round. */
const MAX_POINTS = 250;
const MAX_CHARACTERS = 200_000;
/** Feedback may show a while after the time that it bears, and the two services have a clock each. */
const LATE_MS = 10 * 60_000;

/** All feedback that may reach an agent, oldest first. */
export async function allPoints(
  services: Services,
  discussion: Pick<Discussion, 'comments'>,
  pull: PullRef,
): Promise<Point[]> {
  return [...linearPoints(services, discussion), ...(await gitHubPoints(services, pull))].toSorted((a, b) =>
    a.at.localeCompare(b.at),
  );
}

export async function readFeedback(
  services: Services,
  { issueId, handled, lastCommentAt }: { issueId: string; handled: Handled; lastCommentAt: string | null },
  pull: PullRef,
): Promise<Feedback> {
  const readAt = services.linear.now();
  const discussion = await commentsUntil(services, issueId, ({ at }) => at >= (lastCommentAt ?? ''));
  return nextRound(await allPoints(services, discussion, pull), handled, readAt);
}

/** The issue's comments. On the simple board those that Linear has just shown will do, if they reach the last one wanted. */
export async function commentsUntil(
  { config, linear }: Services,
  issueId: string,
  isLast: (comment: Discussion['comments'][number]) => boolean,
): Promise<Pick<Discussion, 'comments'>> {
  const known = config.lifecycle.board === 'simple' ? recentIssue(linear, issueId) : null;
  const comments = known ? await discussed(linear, issueId, known.comments) : [];
  return comments.some(isLast) ? { comments } : readDiscussion(linear, issueId);
}

export function nextRound(points: readonly Point[], handled: Handled, readAt: number): Feedback {
  const open = points.filter((point) => !isHandled(point, handled));
  let room = MAX_CHARACTERS;
  const round = open
    .slice(0, MAX_POINTS)
    .filter(({ body }, index) => (room -= body.length) >= 0 || index === 0);
  const before = new Date(
    Math.min(readAt - LATE_MS, Date.parse(open[round.length]?.at ?? '') || Infinity),
  ).toISOString();
  const recent = points.filter(
    (point) => point.at >= before && (round.includes(point) || handled.ids.includes(point.id)),
  );
  return {
    ids: round.map(({ id }) => id),
    handled: {
      ...handled,
      before: handled.before && handled.before > before ? handled.before : before,
      ids: recent.map(({ id }) => id),
    },
  };
}

export async function findChangeRequest(
  services: Services,
  pull: PullRef,
  handled: Handled,
): Promise<ReviewState['changeRequest']> {
  const isTrusted = gitHubTrust(services, pull.repo);
  for (const { id, state, user, submitted_at: at, commit_id: commit } of standingVerdicts(
    await listReviews(services.github, pull),
  )) {
    if (state !== 'CHANGES_REQUESTED' || !at) continue;
    const point = { id: pointId('review', id), source: 'GitHub', at: new Date(at).toISOString() } as const;
    if (!isHandled(point, handled) && (await isTrusted(user)))
      return { login: user?.login ?? '', at: point.at, commit };
  }
  return null;
}
