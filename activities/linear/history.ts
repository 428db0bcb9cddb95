import type { z } from 'zod';
import { type Actor, SAME_MOVE_MS } from '../../workflows/issue/history.ts';
import type { historyEntrySchema } from './issues.ts';

type Entry = z.output<typeof historyEntrySchema>;
type Span = { stateId: string; startedAt: string };

/**
 * The history entry of the move that began a status span, among spans that are oldest first. Linear groups one
 * actor's quick changes in one entry, which lasts from `createdAt` to `updatedAt` and names only the last status.
 */
export function entryOfSpan<E extends Entry>(
  history: readonly E[],
  spans: readonly Span[],
  index: number,
): E | undefined {
  const [before = -Infinity, at = Number.NaN, after = Infinity] = [index - 1, index, index + 1].map(
    (place) => (spans[place] ? Date.parse(spans[place].startedAt) : undefined),
  );
  const around = history
    .map((entry) => ({ entry, from: Date.parse(entry.createdAt), to: Date.parse(entry.updatedAt) }))
    .filter(
      ({ entry, from, to }) =>
        entry.toStateId !== null &&
        from < Math.min(after, at + SAME_MOVE_MS) &&
        to > Math.max(before, at - SAME_MOVE_MS),
    )
    .toSorted((a, b) => a.from - b.from);
  const named = around.findLast(({ entry }) => entry.toStateId === spans[index]?.stateId);
  if (named) return named.entry;
  // A status in between has no entry of its own. It lies within a group that goes on to a later move.
  const [group, rival] = around.filter(({ from, to }) => from - at < after - from && to - at > after - to);
  return rival ? undefined : group?.entry;
}

export function actorOf({ actor, botActor }: Entry): Actor | undefined {
  return botActor ? { id: null, name: botActor.name ?? 'a bot', app: true } : (actor ?? undefined);
}
