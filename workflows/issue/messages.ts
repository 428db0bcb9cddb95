import { defineSignal } from '@temporalio/workflow';
import type { PullRequestFacts } from '../shared/pull-request.ts';
import type { StatusEntry } from './history.ts';

/** The reasons for which an issue waits on a branch. */
export type BranchWait = 'base_red' | 'product_uninitialized' | 'promotion';

/** Where a branch is, and which checks fail there if that was read. Only those who wait on it are told. */
export interface BranchHint {
  about: 'branch';
  reason: BranchWait;
  tip: string;
  failed?: string[];
}

/** An agent session was opened or prompted. `askId` is the session's id or the prompt's. */
export interface SessionHint {
  about: 'session';
  sessionId: string;
  askId: string;
}

/** Something may have changed. A hint says only enough to tell news from an echo; the workflow reads the truth. */
export type Hint =
  | { about: 'issue'; updatedAt: string; entered?: StatusEntry; openBlockers?: number }
  | { about: 'pullRequest'; state: PullRequestFacts['state']; head: string }
  /** Checks, reviews or deployments: of use only to a workflow that waits for them. */
  | { about: 'checks' }
  /** A comment in Linear, made at this time. */
  | { about: 'feedback'; at?: string }
  /** A comment or a review on the pull request. */
  | { about: 'words' }
  /** One of its sub-issues has changed: of use only to a parent. */
  | { about: 'child'; updatedAt: string }
  | BranchHint
  | SessionHint
  | { about: 'anything' };

export const hintSignal = defineSignal<[Hint]>('hint');
export const startSignal = defineSignal<[{ takeOver: boolean }]>('start');
export const stopSignal = defineSignal('stop');

export const ISSUE_WORKFLOW = 'issueWorkflow';

/** By UUID, since an issue's key changes when it moves to another team. */
export function issueWorkflowId(issueId: string): string {
  return `issue/${issueId}`;
}
