import type { IssueRef } from '../activities.ts';
import type { IssueFacts } from '../facts.ts';
import type { Actor } from '../history.ts';
import type { Notice } from '../notices.ts';
import type { IssueRecord } from '../record.ts';

/** What someone did in an agent session. The words stay in Linear. */
export interface Ask {
  id: string;
  /** With `@pawl merge` and `@pawl build` the comment is the request, so on an issue of Pawl's the session only listens. */
  kind: 'delegation' | 'message' | 'stop' | 'merge' | 'build';
  /** Null where Linear names nobody, as for a delegation by an automation. */
  by: Actor | null;
  /** A message, as the record knows it among the feedback. */
  point: { id: string; at: string } | null;
}

/** The only statuses that a session can move an issue to. None of them approves anything. */
export type AskedStatus = 'readyForPlanning' | 'readyForBuild' | 'needsRevision';

export type Refusal =
  | { reason: 'role'; role: string }
  | { reason: 'foreign_pull_request'; url: string }
  | { reason: 'error'; detail: string }
  | {
      reason:
        | 'out_of_scope'
        | 'other_installation'
        | 'record_unreadable'
        | 'finished'
        | 'not_ours'
        | 'nothing_to_merge'
        | 'over_budget';
    };

/** What Pawl says in a session. The words are the activities' business. */
export type Saying =
  | { kind: 'accepted'; next: AskedStatus | 'passed_on' | 'joined' }
  /** The work goes on in another session. */
  | { kind: 'elsewhere' }
  | { kind: 'refused'; refusal: Refusal }
  | { kind: 'stopped' }
  | { kind: 'working'; detail: string; pullRequest: IssueRecord['pullRequest'] }
  | { kind: 'waiting'; detail: string }
  | { kind: 'review' | 'merged'; pullRequest: NonNullable<IssueRecord['pullRequest']> }
  | Extract<Notice, { kind: 'blocked' }>;

export interface Line {
  /** An ask's id, for the answer to it. */
  key: string;
  saying: Saying;
}

export interface SessionActivities {
  /** What was asked since the last ask that has an answer, oldest first. */
  readAsks(request: { sessionId: string }): Promise<Ask[]>;
  ensureSaid(request: Line & { sessionId: string; issue: IssueRef }): Promise<void>;
  /** Moves the issue as the person would have, so the record stays as it is: on the simple board to Todo, with the label. Null if another move came first. */
  ensureAskedMove(request: { issueId: string; span: string; to: AskedStatus }): Promise<IssueFacts | null>;
}
