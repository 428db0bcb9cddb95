import type { Restraint } from '../brake/state.ts';
import type { Standing } from '../merge-queue/activities.ts';
import type { Blocker } from './blocker.ts';

export interface GateWait {
  do: 'wait';
  for: string;
  /** The setting under `waits` that limits it. */
  within: 'checks' | 'checksGrace';
  otherwise: Blocker | 'askForReview' | null;
}

export type MergeGate =
  | { do: 'land' | 'markReady' | 'bringInBase' | 'validate' | 'answerRed' | 'askForReview' | 'revise' }
  | { do: 'block'; blocker: Blocker }
  | GateWait;

export interface RedBase {
  why: 'base_red';
  commit: string;
  /** The names of checks or, where `inCi` is false, the command that failed. */
  failing: string[];
  inCi: boolean;
}

/** Why an issue gives up its turn. */
export type TurnEnd =
  | { why: 'merged' | 'queue_silent' | 'lacks_review' | 'changes_requested' | 'expired' }
  | { why: 'red'; checkIds: string[] }
  | { why: 'restrained'; restraint: Restraint; step: 'turn' | 'merge' }
  | RedBase;

/** How one step of a turn ends: with the turn, with a wait, or with null for the next look at once. */
export type Step = TurnEnd | GateWait | null;

/** A wait that only the turn's own deadline ends. */
export function waitFor(what: string): GateWait {
  return { do: 'wait', for: what, within: 'checks', otherwise: null };
}

/** What GitHub cannot tell of the head. */
export interface HeadHistory {
  /** Pawl's own repair made it. */
  isRepair: boolean;
  /** It passed Pawl's `validate`. */
  isValidated: boolean;
  /** No check can stand in for `validate`. */
  owesValidation: boolean;
  /** How many checks the approved commit has. */
  expectedChecks: number;
  /** It is so new that its checks may not have registered. */
  justPushed: boolean;
}

/** The next thing to do with the turn. It says `land` only for a head that holds the base, is green and was tested. */
export function gateMerge(standing: Standing, head: HeadHistory): MergeGate {
  const { pullRequest, checks, base } = standing;
  const { mergeability } = pullRequest;
  if (mergeability === 'retargeted') return { do: 'block', blocker: { reason: 'pr_retargeted' } };
  if (standing.requestsChanges) return { do: 'revise' };
  if (standing.requiresGitHubQueue) return { do: 'block', blocker: { reason: 'github_merge_queue' } };
  if (mergeability === 'draft') return { do: 'markReady' };

  const isBehind = base.held !== base.tip;
  if (isBehind && head.isRepair) return { do: 'bringInBase' };
  if (checks.failed.length > 0) return { do: 'answerRed' };
  // The approved commit's own result tells whose fault a later red is. GitHub runs no checks on a conflict.
  if (isBehind && (checks.pending.length === 0 || mergeability === 'conflict')) return { do: 'bringInBase' };
  // Only now, since a push may dismiss the review that was asked for.
  if (standing.lacksReview && !isBehind) return { do: 'askForReview' };
  const isTested = head.isValidated || (standing.isTestedInCi && !head.owesValidation);
  return awaitChecks(standing, head) ?? (isTested ? awaitGitHub(standing) : { do: 'validate' });
}

/** GitHub does not say why it refuses, so a review counts as missing only while nothing else explains that. */
export function awaitsReview(standing: Standing): boolean {
  const { pullRequest, checks, base, unmetRules } = standing;
  if (standing.lacksReview) return true;
  const hasOtherCause =
    base.held !== base.tip || checks.pending.length + checks.failed.length + unmetRules.length > 0;
  return standing.mayLackReview && pullRequest.mergeability === 'protected' && !hasOtherCause;
}

function awaitChecks({ checks }: Standing, { expectedChecks, justPushed }: HeadHistory): GateWait | null {
  const timedOut: Blocker = { reason: 'checks_timed_out', checks: checks.pending };
  if (checks.pending.length > 0)
    return { do: 'wait', for: `checks: ${checks.pending.join(', ')}`, within: 'checks', otherwise: timedOut };
  if (checks.total === 0 && expectedChecks > 0)
    return { do: 'wait', for: 'checks to start', within: 'checks', otherwise: timedOut };
  if (checks.total < Math.max(1, expectedChecks) && justPushed) return waitFor('checks to register');
  return null;
}

function awaitGitHub({
  pullRequest: { mergeability },
  unmetRules: rules,
  mayLackReview,
}: Standing): MergeGate {
  const blocker: Blocker = { reason: 'branch_protected', rules };
  if (rules.some(({ state }) => state !== 'pending')) return { do: 'block', blocker };
  if (rules.length > 0)
    return {
      do: 'wait',
      for: rules.map(({ name }) => name).join(', '),
      within: 'checks',
      otherwise: blocker,
    };
  if (mergeability === 'ready') return { do: 'land' };
  if (mergeability === 'protected')
    return {
      do: 'wait',
      for: "the base branch's rules to be met",
      within: 'checksGrace',
      otherwise: mayLackReview ? 'askForReview' : blocker,
    };
  const detail = 'GitHub never found that the pull request can be merged.';
  return {
    do: 'wait',
    for: 'GitHub to test the merge',
    within: 'checks',
    otherwise: { reason: 'merge_refused', detail },
  };
}
