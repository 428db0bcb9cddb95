/** The statuses that mean something to Pawl, with the names that a team has unless config says otherwise. */
export const STATUS_NAMES = {
  readyForPlanning: 'Ready for Planning',
  planning: 'Planning',
  readyForBuild: 'Ready for Build',
  building: 'Building',
  prOpen: 'PR Open',
  needsRevision: 'Needs Revision',
  revising: 'Revising',
  pmReview: 'PM Review',
  engineeringReview: 'Engineering Review',
  readyToMerge: 'Ready to Merge',
  merging: 'Merging',
  mergedToDev: 'Merged to Dev',
  merged: 'Merged / Deployed',
  blocked: 'Blocked',
} as const;

export type KnownStatus = keyof typeof STATUS_NAMES;

/** `other` is Backlog, Canceled, Duplicate, Plan Review and every status of the team's own. */
export type Status = KnownStatus | 'other';

/** Where the work stands. A phase has the name of the status that shows it where a team has one for each. */
export type Phase = Status;

/** `detailed` has a status for each phase. `simple` has Linear's own, and two labels. */
export type Board = 'simple' | 'detailed';

/** The simple board's picture of a phase: In Progress, In Review or Done. Only people move an issue to Todo. */
export function simpleStatusFor(phase: Phase): 'building' | 'pmReview' | 'merged' {
  if (isMerged(phase)) return 'merged';
  return isReview(phase) || phase === 'readyToMerge' || phase === 'merging' ? 'pmReview' : 'building';
}

export const KNOWN_STATUSES = Object.keys(STATUS_NAMES) as KnownStatus[];

/** A move into one of these hands an issue to Pawl. */
export function isEntry(status: Status): boolean {
  return status === 'readyForPlanning' || status === 'readyForBuild';
}

/** Planning or building is asked for, or under way. */
export function isBeforePullRequest(status: Status): boolean {
  return isEntry(status) || status === 'planning' || status === 'building';
}

export function isRevision(status: Status): boolean {
  return status === 'needsRevision' || status === 'revising';
}

export function isReview(status: Status): boolean {
  return status === 'pmReview' || status === 'engineeringReview';
}

export function isMerged(status: Status): boolean {
  return status === 'mergedToDev' || status === 'merged';
}

/** In any status but these, Pawl does no work, and only follows a merge to production. */
export function isActive(status: Status): boolean {
  return status !== 'other' && status !== 'blocked' && !isMerged(status);
}
