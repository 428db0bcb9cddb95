import type { ChecksFacts } from './facts.ts';

/** Which feedback the Builder has had. Only recent ids are listed, so that the record stays small. */
export interface Handled {
  /** All feedback from before this time. */
  before: string | null;
  /** Linear comments from before this time, which were in a build's prompt. */
  builtAt: string | null;
  ids: string[];
}

/** Feedback that the Builder has not had, oldest first. The text stays in Linear and on GitHub. */
export interface Feedback {
  ids: string[];
  /** What `Handled` becomes once these are answered. */
  handled: Handled;
}

/** One round of feedback. It is fixed when it begins, so that a retry asks the Builder the same thing. */
export interface Revision extends Feedback {
  /** The red checks to mend, by id. */
  checks: string[];
}

/** Among the ids of red checks, it stands for Pawl's own run of `setup` and `validate`. */
export const OWN_VALIDATION = 'validate';

/** What Pawl has done about the checks of one commit. */
export interface CheckHistory {
  sha: string;
  /** When it asked for the one rerun, by Temporal's clock. */
  rerunAt: number | null;
  /** Red runs that it has acted on. */
  seen: string[];
  /** Red runs that the next revision is to mend. */
  toMend: string[];
}

/** What GitHub says of a pull request that waits in review. */
export interface ReviewState {
  /** Someone who may ask has requested changes, and the Builder has not had that review. */
  requestsChanges: boolean;
  checks: ChecksFacts;
}

export type ReviewVerdict =
  | { do: 'callRevision' }
  | { do: 'answerChecks'; checks: ChecksFacts }
  | { do: 'wait'; lookAgainIn: number | null };

export interface ReviewClock {
  now: number;
  pushedAt: number;
  waits: { checks: number; checksPoll: number; checksGrace: number };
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

export function checkHistoryOf(stored: CheckHistory | null, sha: string): CheckHistory {
  return stored?.sha === sha ? stored : { sha, rerunAt: null, seen: [], toMend: [] };
}

export function judgeReview(
  { requestsChanges, checks }: ReviewState,
  history: CheckHistory,
  clock: ReviewClock,
): ReviewVerdict {
  if (requestsChanges) return { do: 'callRevision' };
  const { waits } = clock;
  const waited = clock.now - Math.max(clock.pushedAt, history.rerunAt ?? 0);
  const isRunning = checks.pending.length > 0 && waited < waits.checks;
  // A job cannot be run again while others of its workflow still run, and one revision can mend them all.
  const isRerunDue =
    history.rerunAt !== null &&
    waited < waits.checksGrace &&
    checks.failedIds.some((id) => history.seen.includes(id));
  if (!isRunning && !isRerunDue && checks.failedIds.some((id) => !history.seen.includes(id)))
    return { do: 'answerChecks', checks };

  const mayRegister = isRerunDue || (waited < waits.checksGrace && checks.total === 0);
  // The end of a check changes nothing that polling sees, so the workflow looks for itself, less and less often.
  return {
    do: 'wait',
    lookAgainIn: isRunning || mayRegister ? Math.max(waits.checksPoll, Math.round(waited / 10)) : null,
  };
}
