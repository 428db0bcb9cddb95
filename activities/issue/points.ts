import { shareName } from '../../config/names.ts';
import { endOf } from '../agents/excerpt.ts';
import {
  listComments,
  listInlineComments,
  listReviews,
  markOf,
  mayWrite,
  type PullRef,
  type Written,
} from '../github/reviews.ts';
import { type Discussion, isOwnComment } from '../linear/comments.ts';
import { isOnlyAnOrder } from '../markdown/address.ts';
import { sha256 } from '../storage/stable-id.ts';
import type { Services } from './context.ts';
import { markersIn } from './legacy.ts';

/** One piece of feedback. */
export interface Point {
  id: string;
  source: 'Linear' | 'GitHub';
  author: string;
  at: string;
  body: string;
  /** For an inline comment: `path:line`. */
  place?: string;
  /** The code, or the comment, that it is about. */
  about?: string;
  url?: string;
}

type PointKind = 'linear' | 'comment' | 'review' | 'inline' | 'approval';
type Comment = Discussion['comments'][number];

const MAX_ABOUT_LENGTH = 1000;

/** It is short, since the record lists these. */
export function pointId(kind: PointKind, id: string | number): string {
  return sha256(`${kind}:${id}`).slice(0, 10);
}

/** Whether a Linear comment may reach an agent. Apps, and people who write through one, need config's leave. */
export function mayReachAgent({ config }: Services, { id, author, authorId, from }: Comment): boolean {
  // An admin installed each app, but an outsider can take any name.
  const names = [authorId ?? '', from === 'app' ? author : ''];
  return from === 'member' || isOwnComment(id) || shareName(config.feedback.allowInLinear, names);
}

export function linearPoints(services: Services, { comments }: Pick<Discussion, 'comments'>): Point[] {
  return comments
    .filter(
      (comment) =>
        !isOwnComment(comment.id) &&
        mayReachAgent(services, comment) &&
        markersIn(comment.body).length === 0 &&
        !isOnlyAnOrder(comment.body),
    )
    .map(({ id, author, at, body }) => ({ id: pointId('linear', id), source: 'Linear', author, at, body }));
}

/** Tells whether someone's words on GitHub may reach an agent. It asks about each person once. */
export function gitHubTrust(
  { config, github }: Services,
  repo: string,
): (user: Written['user']) => Promise<boolean> {
  const known = new Map<string, boolean>();
  return async (user) => {
    if (user === null) return false;
    const trusted =
      known.get(user.login) ??
      (shareName(config.feedback.allowOnGitHub, [user.login]) || (await mayWrite(github, repo, user)));
    known.set(user.login, trusted);
    return trusted;
  };
}

export async function gitHubPoints(services: Services, pull: PullRef): Promise<Point[]> {
  const { github } = services;
  const isTrusted = gitHubTrust(services, pull.repo);
  const trusted = async <T extends Written>(items: T[]): Promise<T[]> => {
    const kept: T[] = [];
    for (const item of items) if (await isTrusted(item.user)) kept.push(item);
    return kept;
  };
  const reviews = await trusted(await listReviews(github, pull));
  const inline = await trusted(await listInlineComments(github, pull));
  const comments = await trusted(await listComments(github, pull));

  const points = comments
    .filter((comment) => !isOwnComment(markOf(comment) ?? '') && !isOnlyAnOrder(comment.body ?? ''))
    .map((comment) => pointOf('comment', comment, comment.created_at));
  for (const review of reviews) {
    if (!review.submitted_at || review.state === 'DISMISSED') continue;
    const text = isOnlyAnOrder(review.body ?? '') ? '' : review.body?.trim();
    const body = text || (review.state === 'CHANGES_REQUESTED' ? 'Changes requested.' : '');
    if (body !== '') points.push(pointOf('review', { ...review, body }, review.submitted_at));
  }
  for (const comment of inline) {
    const review = reviews.find(({ id }) => id === comment.pull_request_review_id);
    // A draft is dated when it was typed, but is feedback only from when its review is sent.
    if ((review && !review.submitted_at) || isOnlyAnOrder(comment.body ?? '')) continue;
    const line = comment.line ?? comment.original_line;
    const about = inline.find(({ id }) => id === comment.in_reply_to_id)?.body ?? comment.diff_hunk ?? '';
    points.push({
      ...pointOf('inline', comment, review?.submitted_at ?? comment.created_at),
      place: line ? `${comment.path}:${line}` : comment.path,
      about: endOf(about, MAX_ABOUT_LENGTH),
    });
  }
  return points;
}

function pointOf(kind: PointKind, { id, user, body, html_url: url }: Written, at: string): Point {
  return {
    id: pointId(kind, id),
    source: 'GitHub',
    author: user?.login ?? '',
    at: new Date(at).toISOString(),
    body: body ?? '',
    url,
  };
}
