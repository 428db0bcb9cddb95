import type { ChecksFacts, Handled } from '../shared/pull-request.ts';
import type { Actor } from './history.ts';

/** A comment or a review that may ask something of Pawl, by someone who may. The text stays where it was written. */
export interface Word {
  /** As among the feedback. */
  id: string;
  source: 'Linear' | 'GitHub';
  /**
   * - `merge`: `@pawl merge`, or a review that approves.
   * - `build`: `@pawl build`, which approves a plan, and is feedback at any other time.
   * - `feedback`: anything else that names Pawl, or replies to it.
   * - `remark`: a comment that names nobody. It can only answer a question.
   */
  says: 'merge' | 'stop' | 'build' | 'feedback' | 'remark';
  by: Actor;
  at: string;
  /** The commit that a review approves. */
  commit?: string;
  /** Why it approves nothing. */
  flaw?: 'edited' | 'unclear';
}

/** Feedback that the Builder has not had, oldest first. The text stays in Linear and on GitHub. */
export interface Feedback {
  ids: string[];
  /** What `Handled` becomes once these are answered. */
  handled: Handled;
}

/** One round of feedback. It is fixed when it begins, so that a retry asks the Builder the same thing. */
export interface Revision extends Feedback {
  /** The red checks to fix, by id. */
  checks: string[];
}

/** Among the ids of red checks, it stands for Pawl's own run of `setup` and `validate`. */
export const OWN_VALIDATION = 'validate';

/** What GitHub says of a pull request that waits in review. */
export interface ReviewState {
  /** A review that requests changes, by someone who may ask, which the Builder has not had. */
  changeRequest: { login: string; at: string; commit: string | null } | null;
  checks: ChecksFacts;
}

export function isHandled(
  { id, source, at }: { id: string; source: 'Linear' | 'GitHub'; at: string },
  { before, builtAt, ids }: Handled,
): boolean {
  return ids.includes(id) || at < (before ?? '') || (source === 'Linear' && at < (builtAt ?? ''));
}

export function withBuildAt(handled: Handled, at: string | null): Handled {
  return at !== null && at > (handled.builtAt ?? '') ? { ...handled, builtAt: at } : handled;
}

/** All but those that are known to have come after the stop. */
export function wordsUntil(stop: Word | null, words: readonly Word[]): Word[] {
  return words.filter(({ at }) => stop === null || at <= latestTimeOf(stop));
}

/** GitHub gives whole seconds. */
export function latestTimeOf({ source, at }: Word): string {
  return source === 'GitHub' ? `${at.slice(0, 19)}.999Z` : at;
}
