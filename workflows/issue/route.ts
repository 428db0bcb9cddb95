import { checkMove } from '../lifecycle/lifecycle.ts';
import { covers, judgeApproval, type Refusal } from './approval.ts';
import { takeUp } from './attempt.ts';
import type { Blocker } from './blocker.ts';
import { evidenceOf } from './evidence.ts';
import type { Shortfall } from './gate.ts';
import type { ChecksFacts } from './facts.ts';
import type { Revision } from './feedback.ts';
import { ISSUE_LIFECYCLE } from './lifecycle.ts';
import type { Approval } from './record.ts';
import type { Claimed, Situation } from './situation.ts';
import {
  isActive,
  isBeforePullRequest,
  isEntry,
  isMerged,
  isReview,
  isRevision,
  type KnownStatus,
  type Status,
} from './status.ts';

export type WaitReason =
  | 'blocked_by_issue'
  | 'plan_approval'
  | 'review'
  | 'feedback'
  | 'blocked'
  | 'set_aside'
  | 'stopped'
  | 'out_of_scope'
  | 'foreign_pull_request'
  | 'no_pull_request'
  | 'already_merged'
  | 'record_unreadable';

export type Work =
  | { do: 'plan' | 'reroute' | 'build' | 'handOff' | 'callRevision' | 'close' | 'promote' }
  /** The router leaves `revision` out, and `withFeedback` fills it in. */
  | { do: 'revise'; revision?: Revision }
  | { do: 'answerChecks'; checks: ChecksFacts }
  | { do: 'merge'; approval: Approval }
  | { do: 'sendBack'; reason: Refusal; to: 'pmReview' | 'engineeringReview' }
  | { do: 'block'; blocker: Blocker };

export type Decision =
  | Work
  | { do: 'wait'; reason: WaitReason; lookAgainIn?: number | null; url?: string }
  | { do: 'wait'; reason: 'held'; to: KnownStatus; shortfall: Shortfall }
  | { do: 'leave'; reason: 'done' | 'not_ours' | 'other_installation' };

export interface Circumstances {
  /** A person ran `pawl start`. */
  byHand: boolean;
  /** `pawl cancel` stopped it, and nobody has moved it since. */
  stopped: boolean;
  /** Someone else's open pull request. Looked for only while Pawl has no record. */
  foreignPullRequest: string | null;
}

/** What to do about an issue as it stands. `wait` and `leave` write nothing. */
export function route(
  situation: Situation,
  { byHand, stopped, foreignPullRequest }: Circumstances,
): Decision {
  const { issue, record } = situation;
  if (!isActive(issue.status)) return routeAtRest(situation, stopped);
  if (issue.record === 'unreadable' && record === null) return { do: 'wait', reason: 'record_unreadable' };
  if (record && record.owner !== issue.policy.installation)
    return { do: 'leave', reason: 'other_installation' };
  if (record === null && !isOffered(situation, byHand)) return { do: 'leave', reason: 'not_ours' };
  if (!issue.inScope) return { do: 'wait', reason: 'out_of_scope' };
  if (record === null && foreignPullRequest !== null)
    return { do: 'wait', reason: 'foreign_pull_request', url: foreignPullRequest };
  if (stopped) return { do: 'wait', reason: 'stopped' };
  return routeClaimed(takeUp(situation));
}

/** Teams share working statuses with their people, so being in one does not hand an issue to Pawl. */
export function isOffered({ issue }: Situation, byHand: boolean): boolean {
  return issue.inScope && (isEntry(issue.status) || (byHand && isBeforePullRequest(issue.status)));
}

function routeAtRest({ issue, record }: Situation, stopped: boolean): Decision {
  if (record?.owner !== issue.policy.installation) return { do: 'leave', reason: 'not_ours' };
  if (issue.status === 'mergedToDev' && record.status === 'mergedToDev' && issue.inScope)
    return stopped ? { do: 'wait', reason: 'stopped' } : { do: 'promote' };
  if (issue.closed || issue.status === 'merged') return { do: 'leave', reason: 'done' };
  return { do: 'wait', reason: issue.status === 'blocked' ? 'blocked' : 'set_aside' };
}

function routeClaimed(situation: Claimed): Decision {
  const { issue, record, pullRequest } = situation;
  if (isMerged(record.status)) return { do: 'wait', reason: 'already_merged' };
  if (pullRequest?.state === 'merged') return { do: 'close' };
  if (pullRequest?.state === 'closed') return { do: 'block', blocker: { reason: 'pr_closed' } };
  return isBeforePullRequest(issue.status) ? routeToPullRequest(situation) : routeToMerge(situation);
}

function routeToPullRequest(situation: Claimed): Decision {
  const { issue, record } = situation;
  const mayMove = (from: Status, to: Status): boolean =>
    checkMove(ISSUE_LIFECYCLE, { from, to, role: 'pawl' }, evidenceOf(situation)).allowed;
  const planning = issue.status === 'readyForPlanning' || issue.status === 'planning';

  if (!planning && mayMove('readyForBuild', 'readyForPlanning')) return { do: 'reroute' };
  const mayStart = planning ? mayMove('readyForPlanning', 'planning') : mayMove('readyForBuild', 'building');
  if (!mayStart) return { do: 'wait', reason: 'blocked_by_issue' };
  if (record.repo === null) return { do: 'block', blocker: { reason: 'repo_unknown', repo: issue.repo } };
  if (!planning) return { do: 'build' };
  const planned = issue.status === 'planning' && record.plan?.attempt === record.attempt;
  return planned && issue.policy.planApproval ? { do: 'wait', reason: 'plan_approval' } : { do: 'plan' };
}

function routeToMerge(situation: Claimed): Decision {
  const { issue, record, pullRequest } = situation;
  const toMerge = issue.status === 'readyToMerge' || issue.status === 'merging';
  if (pullRequest === null) {
    return toMerge
      ? { do: 'block', blocker: { reason: 'nothing_to_merge' } }
      : { do: 'wait', reason: 'no_pull_request' };
  }
  if (isRevision(issue.status)) return { do: 'revise' };
  if (issue.status === 'prOpen' || !covers(record, pullRequest.head)) return { do: 'handOff' };
  if (isReview(issue.status)) return { do: 'wait', reason: 'review' };
  const verdict = judgeApproval(situation);
  if (verdict.approval === null) return { do: 'sendBack', reason: verdict.refusal, to: verdict.backTo };
  return { do: 'merge', approval: verdict.approval };
}
