import { closest, distance } from 'fastest-levenshtein';

/** The form in which names that people type are compared: whole, but blind to letter case and spacing. */
export function normalName(name: string): string {
  return name.normalize('NFKC').replaceAll(/\s+/g, '').toLowerCase();
}

export function sameName(a: string, b: string): boolean {
  return normalName(a) === normalName(b);
}

export function shareName(some: readonly string[], others: readonly string[]): boolean {
  return some.some((name) => others.some((other) => sameName(name, other)));
}

/** The candidate that `name` is most likely a slip for, or null if none is near. */
export function nearestName(name: string, candidates: readonly string[]): string | null {
  if (candidates.length === 0) return null;
  const plain = (text: string): string => normalName(text).replaceAll(/[-_]/g, '');
  const best = closest(plain(name), candidates.map(plain));
  if (distance(plain(name), best) > Math.max(2, name.length / 3)) return null;
  return candidates.find((candidate) => plain(candidate) === best) ?? null;
}
