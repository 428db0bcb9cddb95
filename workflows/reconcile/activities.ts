import type { Board } from '../issue/status.ts';

/** An issue that was in a ready status before Pawl first saw its team. It waits for `pawl start` or a new move. */
export interface HeldIssue {
  id: string;
  key: string;
  updatedAt: string;
}

export interface LinearSweep {
  /** Linear's clock when the last pass began. Null before the first. */
  cursor: string | null;
  /** The keys of the teams that a pass has covered. */
  teams: string[];
  /** The board that they were on. Absent for the detailed one before there were two. */
  board?: Board;
  held: HeldIssue[];
}

export interface ReconcilePolicy {
  repos: string[];
  intervalMs: number;
  /** The least pause between passes, however often webhooks ask for one. */
  pauseMs: number;
  heartbeatMs: number;
}

export interface ReconcileActivities {
  readReconcilePolicy(): Promise<ReconcilePolicy>;
  /** Wakes the workflow of each issue that changed, or that has work to do. */
  sweepLinear(last: LinearSweep): Promise<LinearSweep>;
  /** Wakes the workflow of each pull request that changed. Returns the next cursor. */
  sweepRepo(request: { repo: string; cursor: string | null }): Promise<string>;
}
