import type { Blocker } from './blocker.ts';
import type { ChecksFacts, PullRequestFacts } from './facts.ts';

export type MergeGate =
  | { do: 'merge' }
  | { do: 'revise'; checks: ChecksFacts }
  | { do: 'wait'; for: string }
  | { do: 'block'; blocker: Blocker };

export interface MergeClock {
  /** The commit is so new that its checks may not have registered. */
  justPushed: boolean;
  pastDeadline: boolean;
}

export function gateMerge(
  { mergeability }: PullRequestFacts,
  checks: ChecksFacts,
  clock: MergeClock,
): MergeGate {
  const block = (blocker: Blocker): MergeGate => ({ do: 'block', blocker });
  const wait = (what: string, atDeadline: Blocker): MergeGate =>
    clock.pastDeadline ? block(atDeadline) : { do: 'wait', for: what };

  if (mergeability === 'retargeted') return block({ reason: 'pr_retargeted' });
  if (mergeability === 'conflict') return block({ reason: 'merge_conflict' });
  if (mergeability === 'draft') return block({ reason: 'pr_draft' });
  if (checks.failed.length > 0) return { do: 'revise', checks };
  if (checks.pending.length > 0) {
    return wait(`checks: ${checks.pending.join(', ')}`, {
      reason: 'checks_timed_out',
      checks: checks.pending,
    });
  }
  if (checks.total === 0 && clock.justPushed) return { do: 'wait', for: 'checks to register' };
  if (mergeability === 'unknown') {
    const detail = 'GitHub never worked out whether the pull request can be merged.';
    return wait('GitHub to test the merge', { reason: 'merge_refused', detail });
  }
  // An admin's token could merge all the same, so Pawl does not leave this to GitHub.
  if (mergeability === 'protected')
    return wait("the base branch's rules to be met", { reason: 'branch_protected' });
  return { do: 'merge' };
}
