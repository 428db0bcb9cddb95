import type { RepairFlaw } from './repair.ts';

export type MergeBlocker =
  | { reason: 'repair_failed'; flaws: RepairFlaw[] }
  | { reason: 'repairs_spent'; needs: string[] }
  | { reason: 'repair_needs_judgment'; detail: string }
  | { reason: 'branch_protected' }
  | {
      reason: 'repair_timed_out' | 'merge_conflict' | 'turn_expired' | 'queue_silent' | 'github_merge_queue';
    };
