import { defineSignal } from '@temporalio/workflow';
import type { Restraint } from '../brake/state.ts';
import type { StatusEntry } from '../issue/facts.ts';
import type { IssueRecord } from '../issue/record.ts';
import type { Waits } from '../shared/waits.ts';

export const MERGE_QUEUE_WORKFLOW = 'mergeQueueWorkflow';

export interface QueueName {
  repo: string;
  base: string;
}

export function queueWorkflowId({ repo, base }: QueueName): string {
  return `merge-queue/${repo}/${base}`;
}

/** An issue's request for the turn. Sending it again changes nothing but its priority. */
export interface Place {
  /** Names one stay in the queue, so that a late message about an earlier stay is ignored. */
  ticket: string;
  issueId: string;
  key: string;
  /** The run that asked. Once that has ended, for whatever reason, the place is void. */
  runId: string;
  /** Linear's: 1 is urgent, 4 is low and 0 is none. */
  priority: number;
  arrivedAt: number;
  waits: Waits & { mergeTurn: number; checksPoll: number };
}

/** The holder's request to merge. It carries what only the issue's workflow remembers; the rest is read again. */
export interface LandingRequest {
  ticket: string;
  sha: string;
  record: IssueRecord;
  trail: StatusEntry[];
}

export type LandingResult =
  | { outcome: 'merged' }
  | { outcome: 'look_again' }
  | { outcome: 'paused'; restraint: Restraint }
  | { outcome: 'refused'; detail: string };

export type QueueNews = { about: 'turn' } | { about: 'expiry' } | { about: 'landing'; result: LandingResult };

export const joinSignal = defineSignal<[Place]>('join');
export const leaveSignal = defineSignal<[{ ticket: string }]>('leave');
export const landSignal = defineSignal<[LandingRequest]>('land');
/** From the queue to an issue. */
export const queueNewsSignal = defineSignal<[QueueNews & { ticket: string }]>('queueNews');

/** The memo that holds a `QueueReport`. */
export const QUEUE_MEMO = 'queue';

export interface QueueReport extends QueueName {
  /** The key of the issue that has the turn. */
  holder: string | null;
  /** The keys of the others, next first. */
  waiting: string[];
}
