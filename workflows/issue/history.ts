/**
 * The lists of moves, each oldest first:
 *
 * - `state.history`: the statuses that Linear's reads and webhooks told of. One move may be in it twice.
 * - `record.phaseHistory`: the moves that no status shows, such as one that a comment asked for.
 * - `view.moves`: both joined, with one entry for each move, whoever made it. `position.ts` makes it.
 * - `view.requests`: those moves as what was asked, by whom and about which commit, with the asks of sessions and
 *   GitHub's request for changes. Approvals and roles are judged on these.
 * - `record.moves`: Pawl's own latest moves. With a personal key, nothing else tells them from a person's.
 *
 * A span is one unbroken time in a status, so it has another name after a move away and back. `view.shown.span` is
 * Linear's. `view.issue.span` is that of the phase, and so also changes with a move that no status shows. A stop, a job
 * or a place in the queue that names a span ends with it.
 */

import type { Phase, Status } from './status.ts';

export interface Actor {
  id: string | null;
  name: string;
  email?: string;
  /** On GitHub. */
  login?: string;
  /** An app, a bot or an integration. */
  app: boolean;
}

/** An issue entered a status. Times here are Linear's, in ISO form, so they order as text. */
export interface StatusEntry {
  status: Status;
  at: string;
  /** Whom a webhook named. It names an app's user as it does a person. */
  actor?: Actor;
  /** Whom Linear's own history names. */
  maker?: Actor;
  /** Who asked for the move in an agent session. Linear names Pawl. */
  askedBy?: Actor;
  /** When the workflow first learned of it, by Temporal's clock. */
  seenAt?: number;
  /** On the simple board, the phase that a session asked for by this entry into Todo. */
  asks?: Phase;
  /** A comment or a review asked for it, when this commit had last been handed over. */
  word?: { source: 'Linear' | 'GitHub'; commit: string | null };
}

/** A move that no status shows, so that the record keeps it. Its `status` is a phase, and its time only gives the order. */
export interface PhaseEntry extends StatusEntry {
  id: string;
  /** On the detailed board it holds for as long as this status span does. */
  madeIn?: string;
}

const KEPT_ENTRIES = 40;
/** A webhook, a status span, Linear's history and Pawl's log each stamp one move with a time of their own. */
export const SAME_MOVE_MS = 5000;

/** Linear may forget a short status span and a webhook may never come, so the status history joins what each told. */
export function joinHistory(
  history: readonly StatusEntry[],
  entries: readonly StatusEntry[],
  now: number,
): StatusEntry[] {
  const byMoment = new Map<string, StatusEntry>();
  for (const entry of [...history, ...entries]) {
    const moment = `${entry.at} ${entry.status}`;
    byMoment.set(moment, { seenAt: now, ...byMoment.get(moment), ...entry });
  }
  return [...byMoment.values()]
    .toSorted((a, b) => (a.at < b.at ? -1 : a.at > b.at ? 1 : 0))
    .slice(-KEPT_ENTRIES);
}

/** One entry for each move. Two that webhooks told of, or that Linear names two makers of, are two moves. */
export function movesIn(history: readonly StatusEntry[]): StatusEntry[] {
  const moves: StatusEntry[] = [];
  for (const entry of history) {
    const last = moves.at(-1);
    const isTwin =
      last?.status === entry.status &&
      Date.parse(entry.at) - Date.parse(last.at) < SAME_MOVE_MS &&
      !(last.actor && entry.actor) &&
      !(last.maker && entry.maker) &&
      !(last.askedBy && entry.askedBy);
    if (isTwin) moves[moves.length - 1] = { ...entry, ...last };
    else moves.push(entry);
  }
  return moves;
}

/** The first instant that is later than all of `times`, and no earlier than `earliest`. */
export function justAfter(times: readonly (string | undefined)[], earliest?: string): string {
  const later = times.map((time) => (time ? Date.parse(time) + 1 : 0));
  return new Date(Math.max(earliest ? Date.parse(earliest) : 0, ...later)).toISOString();
}
