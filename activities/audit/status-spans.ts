import { SAME_MOVE_MS, type StatusEntry } from '../../workflows/issue/history.ts';
import { type Status, STATUS_NAMES } from '../../workflows/issue/status.ts';
import { type LoggedMove, readMoveLog } from '../issue/move-log.ts';
import type { Directory } from '../linear/directory.ts';
import { actorOf, entryOfSpan } from '../linear/history.ts';
import type { IssueHistory } from './history.ts';

/** One span of time in a status, and the move that began it. */
export interface StatusSpan extends Pick<StatusEntry, 'status' | 'at' | 'actor'> {
  name: string;
  /** Linear's id of the span, where Linear kept it. */
  id?: string;
  /** Set if Pawl made the move. With a personal key, the actor cannot tell that. */
  logged?: LoggedMove;
  /** Who asked for it, where only their name is known. */
  askedBy?: string;
}

/** Oldest first. Linear may drop a short span and leaves an issue's first minutes out of its history, so all three are joined. */
export function statusSpansOf(issue: IssueHistory, directory: Directory['former']): StatusSpan[] {
  const spans = shownSpansOf(issue, directory);
  for (const move of readMoveLog(issue)) placeMove(spans, move, namesFor(issue, directory));
  return spans;
}

export function askerOf({ evidence }: LoggedMove): string | undefined {
  return typeof evidence.asked_by === 'string' ? evidence.asked_by : undefined;
}

function namesFor(issue: IssueHistory, directory: Directory['former']): (status: Status) => string {
  const states = directory.team(issue.team.id)?.states;
  return (status) =>
    status === 'other' ? 'Another status' : (states?.[status]?.name ?? STATUS_NAMES[status]);
}

/** What Linear itself remembers, oldest first. */
export function shownSpansOf(issue: IssueHistory, directory: Directory['former']): StatusSpan[] {
  const nameOf = namesFor(issue, directory);
  const spanIn = (stateId: string, at: string, name?: string): StatusSpan => {
    const status = directory.statusOf(stateId);
    return { status, at, name: name ?? nameOf(status) };
  };

  const kept = issue.spans.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt));
  const spans: StatusSpan[] = kept.map((span) => ({
    ...spanIn(span.stateId, span.startedAt, span.state?.name),
    id: span.id,
  }));
  const unclaimed = new Set(issue.history.filter(({ toStateId }) => toStateId !== null));
  for (const [index, span] of spans.entries()) {
    const entry = entryOfSpan(issue.history, kept, index);
    if (entry) span.actor = actorOf(entry);
    if (entry && entry.toStateId === kept[index]?.stateId) unclaimed.delete(entry);
  }
  for (const entry of unclaimed)
    spans.push({
      ...spanIn(entry.toStateId ?? '', entry.updatedAt, entry.toState?.name),
      actor: actorOf(entry),
    });
  return spans.sort((a, b) => a.at.localeCompare(b.at));
}

function placeMove(spans: StatusSpan[], move: LoggedMove, nameOf: (status: Status) => string): void {
  const origin = spans.findIndex(({ id }) => id === move.span);
  // The log is written first, and the move itself never landed.
  if (origin >= 0 && origin === spans.length - 1) return;
  const earliest =
    Math.max(
      origin,
      spans.findLastIndex(({ logged }) => logged),
    ) + 1;
  const fill = (index: number, status: Status, at: string, askedBy?: string): unknown =>
    spans.splice(index, 0, { status, name: nameOf(status), at, askedBy });

  let index = spans.findIndex(
    (span, place) =>
      span.status === move.to &&
      (origin >= 0 ? place === origin + 1 : place >= earliest && apart(span, move) < SAME_MOVE_MS),
  );
  if (index < 0) {
    index = origin >= 0 ? origin + 1 : Math.max(earliest, spans.findLastIndex(({ at }) => at <= move.at) + 1);
    const before = spans[index - 1]?.at ?? '';
    fill(index, move.to, move.at > before ? move.at : before);
  }
  const span = spans[index] as StatusSpan;
  span.logged = move;
  if (spans[index - 1]?.status !== move.from) fill(index, move.from, span.at, askerOf(move));
}

function apart(a: { at: string }, b: { at: string }): number {
  return Math.abs(Date.parse(a.at) - Date.parse(b.at));
}
