type Comment = { body: string; createdAt: string };
type Move = { to: string; at: string };

const HANDOFF = /^## (?:Ready for review|Revised)\s+.*\s+\*\*What to do:\*\* Review .* at commit `(\w+)`/;

/** Two handoffs of one kind and commit are the same, though the time of a validation or the spend may differ. */
export const gistOf = (body: string) => HANDOFF.exec(body)?.[0] ?? body;

/**
 * The last commit handed over before a merge, if it last went to Merging from Engineering Review by way of Ready to
 * Merge. A later move may cross the merge itself, so it is not held against Pawl.
 */
export function approvedCommit(comments: Comment[], moves: Move[], mergedAt: string) {
  const handoff = comments.findLast(({ body, createdAt }) => HANDOFF.test(body) && createdAt <= mergedAt);
  if (!handoff) return null;
  const since = moves
    .filter(({ at }) => handoff.createdAt <= at && at <= mergedAt)
    .toSorted((a, b) => a.at.localeCompare(b.at))
    .map(({ to }) => to);
  const before = since.slice(0, Math.max(0, since.lastIndexOf('Merging')));
  const review = before.findLastIndex((status) => status.endsWith(' Review'));
  const stood = before[review] === 'Engineering Review' && before.includes('Ready to Merge', review);
  return stood ? HANDOFF.exec(handoff.body)![1]! : null;
}
