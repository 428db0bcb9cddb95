import type { RepairFlaw } from './repair.ts';

/** A rule of the base branch that stands in the way of a merge. */
export interface UnmetRule {
  /** As GitHub's API has it. */
  name: string;
  /** `pending`: a machine may yet meet it. `unknown`: Pawl cannot judge it, and GitHub would let the token past. */
  state: 'broken' | 'pending' | 'unknown';
}

export type MergeBlocker =
  /** `pushed` is a cloud Builder's commit, which is on the branch although it failed. */
  | { reason: 'repair_failed'; flaws: RepairFlaw[]; pushed?: string }
  | { reason: 'repairs_spent'; needs: string[] }
  | { reason: 'repair_needs_judgment'; detail: string }
  /** With no rules where only GitHub knows which one is not met. */
  | { reason: 'branch_protected'; rules: UnmetRule[] }
  | {
      reason: 'repair_timed_out' | 'merge_conflict' | 'turn_expired' | 'queue_silent' | 'github_merge_queue';
    };
