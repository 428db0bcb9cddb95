import { hasRole, rulesFor } from '../rules.ts';
import type { Situation } from '../situation.ts';
import { isActive, isBeforePullRequest, isEntry, isMerged, isRevision, type Status } from '../status.ts';
import type { Ask, AskedStatus, Refusal } from './activities.ts';

export type Verdict =
  | { do: 'stop' }
  /** Where the issue is in that status already, the asker takes the place of whoever moved it. */
  | { do: 'move'; to: AskedStatus }
  /** Work is under way, and a message joins its feedback. */
  | { do: 'passOn' }
  /** The issue waits for something that the ask does not give. */
  | { do: 'join' }
  | { do: 'refuse'; refusal: Refusal };

/** A stop makes void whatever was asked before it. */
export function asksToActOn(asks: readonly Ask[], heard: readonly string[]): Ask[] {
  const fresh = asks.slice(asks.findLastIndex(({ id }) => heard.includes(id)) + 1);
  const lastStop = fresh.findLastIndex(({ kind }) => kind === 'stop');
  return fresh.slice(Math.max(0, lastStop));
}

/** An ask stands for the move that its maker could have made by hand, under the same roles. */
export function judgeAsk(ask: Ask, situation: Situation, stopped: boolean): Verdict {
  const { issue, record, pullRequest } = situation;
  if (record && record.owner !== issue.policy.installation) return refuse({ reason: 'other_installation' });
  if (ask.kind === 'stop') return { do: 'stop' };
  if (!issue.inScope) return refuse({ reason: 'out_of_scope' });
  if (issue.record === 'unreadable' && record === null) return refuse({ reason: 'record_unreadable' });
  const isOver = issue.closed || isMerged(issue.status) || pullRequest?.state === 'merged';
  if (isOver && !isEntry(issue.status)) return refuse({ reason: 'finished' });
  if (record === null && isActive(issue.status) && !isBeforePullRequest(issue.status))
    return refuse({ reason: 'not_ours' });
  if (record?.blockedBy === 'over_budget' && !isActive(issue.status))
    return refuse({ reason: 'over_budget' });

  const verdict = courseFor(ask, situation, stopped);
  if (verdict.do !== 'move') return verdict;
  const lacking = rulesFor(issue.policy.rules, issue.status, verdict.to).find(
    ({ role }) => role !== null && (ask.by === null || !hasRole(ask.by, role)),
  );
  return lacking?.role ? refuse({ reason: 'role', role: lacking.role.name }) : verdict;
}

function courseFor(ask: Ask, situation: Situation, stopped: boolean): Verdict {
  const { issue, record } = situation;
  const { status } = issue;
  const hasWords = ask.kind === 'message';
  if (status === 'readyForPlanning' || status === 'readyForBuild') return { do: 'move', to: status };
  if (record === null) return { do: 'move', to: firstStatus(situation) };
  if (stopped || !isActive(status)) return { do: 'move', to: wayBack(situation, hasWords) };
  // Only a move approves a plan, so words about one ask for another.
  if (status === 'planning' && record.plan?.attempt === record.attempt && issue.policy.planApproval)
    return hasWords ? { do: 'move', to: 'readyForPlanning' } : { do: 'join' };
  if (isBeforePullRequest(status) || status === 'prOpen' || isRevision(status)) return { do: 'passOn' };
  return hasWords && record.pullRequest ? { do: 'move', to: 'needsRevision' } : { do: 'join' };
}

function firstStatus({ issue }: Situation): AskedStatus {
  return issue.requiresPlan && issue.planCommentId === null ? 'readyForPlanning' : 'readyForBuild';
}

/** The ready status that takes up again what was blocked, stopped or set aside. */
function wayBack(situation: Situation, hasWords: boolean): AskedStatus {
  const { record, trail } = situation;
  const left: Status = trail.findLast(({ status }) => isActive(status))?.status ?? record?.status ?? 'other';
  if (left === 'readyForPlanning' || left === 'planning') return 'readyForPlanning';
  const isOpen = !!record?.pullRequest && record.blockedBy !== 'pr_closed' && !isMerged(record.status);
  const mayRevise = isOpen && !isBeforePullRequest(left) && (hasWords || isRevision(left));
  return mayRevise ? 'needsRevision' : firstStatus(situation);
}

function refuse(refusal: Refusal): Verdict {
  return { do: 'refuse', refusal };
}
