type Comment = { body: string; createdAt: string };
type Move = { to: string; at: string };

const HANDOFF = /^## (?:Ready for review|Revised)\s+Pull request: .* at commit `(\w+)`/;

/** Two handoffs of one commit are the same, though the time of a validation or the spend may differ. */
export const gistOf = (body: string) => HANDOFF.exec(body)?.[0] ?? body;

/**
 * The last commit handed over before a merge, if it went through Engineering Review and Ready to Merge, and then to
 * Merging with no review between. A later move may cross the merge itself, so it is not held against Pawl.
 */
export function approvedCommit(comments: Comment[], moves: Move[], mergedAt: string) {
  const handoff = comments.findLast(({ body, createdAt }) => HANDOFF.test(body) && createdAt <= mergedAt);
  if (!handoff) return null;
  const entered = (status: RegExp, from: string, until: string) =>
    moves.filter(({ to, at }) => status.test(to) && from <= at && at <= until).map(({ at }) => at);
  const stood = entered(/^Merging$/, handoff.createdAt, mergedAt).some((began) =>
    entered(/^Ready to Merge$/, handoff.createdAt, began).some(
      (approved) =>
        entered(/^Engineering Review$/, handoff.createdAt, approved).length > 0 &&
        entered(/ Review$/, approved, began).every((at) => at === approved),
    ),
  );
  return stood ? HANDOFF.exec(handoff.body)![1]! : null;
}
