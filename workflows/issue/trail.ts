import type { StatusEntry } from './facts.ts';

const KEPT_ENTRIES = 40;

/** Linear may forget a short stay in a status and a webhook may never come, so the trail joins what each told. */
export function extendTrail(trail: readonly StatusEntry[], entries: readonly StatusEntry[]): StatusEntry[] {
  const byMoment = new Map<string, StatusEntry>();
  for (const entry of [...trail, ...entries]) {
    const moment = `${entry.at} ${entry.status}`;
    byMoment.set(moment, { ...byMoment.get(moment), ...entry });
  }
  return [...byMoment.values()].toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at)).slice(-KEPT_ENTRIES);
}

/** Notes that a mover whom a webhook named has turned out to be an app. */
export function withAppKnown(trail: readonly StatusEntry[], userId: string): StatusEntry[] {
  return trail.map((entry) =>
    entry.actor?.id === userId ? { ...entry, actor: { ...entry.actor, app: true } } : entry,
  );
}
