import { checkMove } from '../lifecycle/lifecycle.ts';
import { ISSUE_LIFECYCLE } from './lifecycle.ts';
import type { Approval } from './record.ts';
import type { Claimed } from './situation.ts';
import { isReview } from './status.ts';

export type Refusal = 'not_approved' | 'engineering_review_skipped' | 'approved_by_app';

export type ApprovalVerdict =
  { approval: Approval } | { approval: null; refusal: Refusal; backTo: 'pmReview' | 'engineeringReview' };

/**
 * Approval is a fact about the last handoff: after it, and after the last review, a person moved the issue to
 * Ready to Merge. A move back into review withdraws it.
 */
export function judgeApproval({ issue, record, trail }: Claimed): ApprovalVerdict {
  const handoff = record.handoffs.at(-1);
  if (!handoff) return { approval: null, refusal: 'not_approved', backTo: 'pmReview' };

  const review = trail.findLast(({ status, at }) => isReview(status) && at > handoff.at);
  const since = review?.at ?? handoff.at;
  // The stay in Ready to Merge is often so short that Linear may drop it, so an approval once seen is kept.
  if (record.approval?.sha === handoff.sha && record.approval.at > since)
    return { approval: record.approval };

  const backTo = review?.status === 'engineeringReview' ? 'engineeringReview' : 'pmReview';
  const refuse = (refusal: Refusal): ApprovalVerdict => ({ approval: null, refusal, backTo });
  const entries = trail.filter(({ status, at }) => status === 'readyToMerge' && at > since);
  const entry = entries.at(-1);
  if (!entry) return refuse('not_approved');

  const move = { from: backTo, to: 'readyToMerge', role: 'person' };
  const waived = { engineering_review_waived: !issue.policy.engineeringReview };
  if (!checkMove(ISSUE_LIFECYCLE, move, waived).allowed) return refuse('engineering_review_skipped');

  // Only the history tells an app's user from a person; a webhook names both as users.
  const fromHistory = issue.movers.find(({ status, at }) => status === 'readyToMerge' && at > since)?.actor;
  const actor = fromHistory ?? entries.findLast((candidate) => candidate.actor)?.actor;
  if (actor?.app) return refuse('approved_by_app');
  return { approval: { sha: handoff.sha, at: entry.at, by: actor?.name ?? null } };
}
