import { checkMove } from '../lifecycle/lifecycle.ts';
import type { Actor } from './facts.ts';
import { ISSUE_LIFECYCLE } from './lifecycle.ts';
import type { Approval, IssueRecord } from './record.ts';
import type { Claimed } from './situation.ts';
import { isReview, type Status } from './status.ts';

export type Refusal = 'not_approved' | 'engineering_review_skipped' | 'approved_by_app';

export type ApprovalVerdict =
  { approval: Approval } | { approval: null; refusal: Refusal; backTo: 'pmReview' | 'engineeringReview' };

/**
 * Approval is a fact about the last handoff: after it, and after the last review, a person moved the issue to
 * Ready to Merge. A move back into review withdraws it.
 */
export function judgeApproval(situation: Claimed): ApprovalVerdict {
  const { issue, record, trail } = situation;
  const handoff = record.handoffs.at(-1);
  if (!handoff) return { approval: null, refusal: 'not_approved', backTo: 'pmReview' };

  const review = trail.findLast(({ status, at }) => isReview(status) && at > handoff.at);
  const since = review?.at ?? handoff.at;
  // The stay in Ready to Merge is often so short that Linear may drop it, so an approval once seen is kept.
  if (record.approval?.sha === handoff.sha && record.approval.at > since)
    return { approval: record.approval };

  const backTo = review?.status === 'engineeringReview' ? 'engineeringReview' : 'pmReview';
  const refuse = (refusal: Refusal): ApprovalVerdict => ({ approval: null, refusal, backTo });
  const entry = trail.findLast(({ status, at }) => status === 'readyToMerge' && at > since);
  if (!entry) return refuse('not_approved');

  const move = { from: backTo, to: 'readyToMerge', role: 'person' };
  const waived = { engineering_review_waived: !issue.policy.engineeringReview };
  if (!checkMove(ISSUE_LIFECYCLE, move, waived).allowed) return refuse('engineering_review_skipped');

  const actor = approverOf(situation)?.actor;
  if (actor?.app) return refuse('approved_by_app');
  return { approval: { sha: handoff.sha, at: entry.at, by: actor?.name ?? null } };
}

/** Whether a commit is the one that was last handed over, or what Pawl's own repairs made of it. */
export function covers(record: IssueRecord, sha: string): boolean {
  return handedOver(record).includes(sha);
}

/** The commits whose reviews count for this one. */
export function standInsFor(record: IssueRecord, sha: string): string[] {
  return covers(record, sha) ? handedOver(record) : [sha];
}

export interface Mover {
  actor: Actor;
  /** Only the history tells an app's user from a person; a webhook names both as users. */
  fromHistory: boolean;
}

export function approverOf(situation: Claimed): Mover | null {
  const handedOverAt = situation.record.handoffs.at(-1)?.at ?? '';
  const review = situation.trail.findLast(({ status, at }) => isReview(status) && at > handedOverAt);
  return moverInto(situation, 'readyToMerge', review?.at ?? handedOverAt);
}

/** Who last moved the issue into a status, after a time. Null if neither the history nor a webhook has told. */
export function moverInto({ issue, trail }: Claimed, status: Status, since: string): Mover | null {
  const [known, heard] = [issue.movers, trail].map(
    (entries) =>
      entries.findLast((entry) => entry.status === status && entry.at > since && entry.actor)?.actor,
  );
  const actor = known ?? heard;
  return actor ? { actor, fromHistory: known !== undefined } : null;
}

function handedOver({ handoffs }: IssueRecord): string[] {
  const last = handoffs.at(-1);
  return last ? [last, ...(last.repairs ?? [])].map(({ sha }) => sha) : [];
}
