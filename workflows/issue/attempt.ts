import { goesForward } from '../lifecycle/lifecycle.ts';
import { NO_REPAIRS } from '../merge-queue/repair.ts';
import { branchName } from './branch-name.ts';
import { ledgerOnReturn } from './grant.ts';
import { ISSUE_LIFECYCLE } from './lifecycle.ts';
import { type IssueRecord, newRecord } from './record.ts';
import type { Claimed, Situation } from './situation.ts';
import { isBeforePullRequest, isEntry, isMerged, isRevision, type Status } from './status.ts';

/** The situation as it is if Pawl works on the issue now: with a record, and in a new attempt where one is due. */
export function takeUp(situation: Situation): Claimed {
  const { issue, record } = situation;
  if (record === null)
    return withBranch({ ...situation, record: newRecord(issue.policy.installation, issue.status) });
  if (!wasSentBackIn(record.status, issue.status)) {
    // Whoever read the plan may have corrected the repo.
    const mayChangeRepo = isEntry(issue.status) && record.pullRequest === null;
    return mayChangeRepo ? withBranch({ ...situation, record }) : { ...situation, record };
  }

  const next: IssueRecord = {
    ...record,
    attempt: record.attempt + 1,
    status: issue.status,
    fixes: 0,
    reviewRounds: 0,
    ledger: ledgerOnReturn({ ...situation, record }),
    revision: null,
    mergingSince: null,
    queue: { overruns: 0, silences: 0 },
    repair: NO_REPAIRS,
    blockedBy: null,
  };
  const claimed = { ...situation, record: next };
  // Merged by hand while it was blocked: the move asks for the close, not for the same work again.
  const isUnreported =
    record.status === 'blocked' && situation.pullRequest?.state === 'merged' && !wasDone(situation);
  return isBeforePullRequest(issue.status) && !isUnreported ? withBranch(claimed) : claimed;
}

function wasDone({ trail }: Situation): boolean {
  return isMerged(
    trail.findLast(({ status }) => status === 'blocked' || isMerged(status))?.status ?? 'other',
  );
}

function wasSentBackIn(left: Status, found: Status): boolean {
  if (isMerged(left)) return isBeforePullRequest(found);
  // A revision is part of the attempt that it revises.
  if (isRevision(found) && left !== 'blocked' && !isRevision(left)) return false;
  return left === 'blocked' || goesForward(ISSUE_LIFECYCLE, found, left);
}

/** Work stays on its branch until the pull request ends or, before there is one, the issue names another repo. */
function withBranch(situation: Claimed): Claimed {
  const { issue, record, pullRequest } = situation;
  if (pullRequest?.state === 'open') return situation;
  const sameRepo = record.repo === issue.repo.name;
  if (sameRepo && record.branch !== null && pullRequest === null) return situation;
  return {
    ...situation,
    pullRequest: null,
    record: {
      ...record,
      repo: issue.repo.name,
      branch: issue.repo.name === null ? null : branchName(issue, issue.policy.branchPrefix, record.attempt),
      keptCommit: sameRepo && pullRequest?.state === 'closed' ? pullRequest.head : null,
      pullRequest: null,
      validated: null,
      handoffs: [],
      approval: null,
      checks: null,
    },
  };
}
