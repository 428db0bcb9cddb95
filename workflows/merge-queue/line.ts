import { rankOf } from '../issue/facts.ts';
import type { Place } from './messages.ts';

export interface Turn extends Place {
  endsAt: number;
}

/** Who has the turn, and who waits for it, next first. */
export interface Line {
  holder: Turn | null;
  waiting: Place[];
}

/** An issue has one place: a new ticket voids its last. */
export function join(line: Line, place: Place): Line {
  if (line.holder?.ticket === place.ticket) return line;
  const others = line.waiting.filter(({ issueId }) => issueId !== place.issueId);
  return {
    holder: line.holder?.issueId === place.issueId ? null : line.holder,
    waiting: [...others, place].toSorted(
      (a, b) =>
        rankOf(a.priority) - rankOf(b.priority) ||
        a.arrivedAt - b.arrivedAt ||
        (a.issueId < b.issueId ? -1 : 1),
    ),
  };
}

export function leave({ holder, waiting }: Line, ticket: string): Line {
  return {
    holder: holder?.ticket === ticket ? null : holder,
    waiting: waiting.filter((place) => place.ticket !== ticket),
  };
}

/** A turn that has begun is never taken away for a more urgent issue. */
export function advance(line: Line, now: number): Line {
  const [next, ...waiting] = line.waiting;
  if (line.holder || !next) return line;
  return { holder: { ...next, endsAt: now + next.waits.mergeTurn }, waiting };
}
