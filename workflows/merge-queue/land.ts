import { ApplicationFailure, proxyActivities, sleep } from '@temporalio/workflow';
import { restraintIn } from '../brake/wait.ts';
import type { ServiceActivities } from '../issue/activities.ts';
import { freshMemory } from '../issue/memory.ts';
import { gateMerge } from '../issue/merge-gate.ts';
import { Observer } from '../issue/observer.ts';
import { repairAt } from '../issue/record.ts';
import { route } from '../issue/route.ts';
import type { Claimed } from '../issue/situation.ts';
import { serviceOptions } from '../shared/activity-options.ts';
import { explain, FAILURE, isFailedStep } from '../shared/failures.ts';
import type { Waits } from '../shared/waits.ts';
import { type MergeActivities, mergeActivities } from './activities.ts';
import type { LandingRequest, LandingResult, Place } from './messages.ts';

export const LOOK_AGAIN: LandingResult = { outcome: 'look_again' };
/** A worker that was away for longer than this since the reads began must make them again. */
const FRESH_MS = 60_000;

/** Takes nobody's word: it reads the checks, the base and last of all the status and approval again, and then merges. */
export async function land(
  holder: Place,
  { sha, record, trail }: LandingRequest,
  holdsTurn: () => boolean,
): Promise<LandingResult> {
  if (record.repo === null || record.pullRequest === null) return LOOK_AGAIN;
  const { issueId, key, waits } = holder;
  const target = { repo: record.repo, number: record.pullRequest.number, sha };
  const observer = new Observer(issueId, { ...freshMemory(), record, trail }, waits);
  const readApproved = async (): Promise<Claimed | null> => {
    const planCommentId = record.plan?.commentId ?? null;
    observer.see(await once(waits, `${key}: read the status again`).readIssue({ issueId, planCommentId }));
    return ifApproved(observer, sha);
  };
  try {
    const request = { ...target, handled: record.handled };
    const freshUntil = Date.now() + FRESH_MS;
    const standing = await mergeActivities(waits, `${key}: read the base again`).readStanding(request);
    const gate = gateMerge(standing, {
      isRepair: false,
      isValidated: record.validated?.sha === sha,
      owesValidation: repairAt(record, sha)?.owesValidation === true,
      expectedChecks: 0,
      justPushed: false,
    });
    if (gate.do !== 'land') return LOOK_AGAIN;

    observer.pullRequest = standing.pullRequest;
    const approved = await readApproved();
    if (!approved || 'shortfall' in (await observer.checkRules(approved, 'merging'))) return LOOK_AGAIN;
    // A team's rules may have kept GitHub busy since.
    const { policy, span } = approved.issue;
    if (policy.rules.length > 0 && (await readApproved())?.issue.span !== span) return LOOK_AGAIN;
    if (!holdsTurn() || Date.now() > freshUntil) return LOOK_AGAIN;
    return await once(waits, `${key}: merge ${sha.slice(0, 7)}`).ensureMerged(target);
  } catch (error) {
    if (!isFailedStep(error)) throw error;
    const restraint = restraintIn(error);
    if (restraint !== null) return { outcome: 'paused', restraint };
    const cause = error.cause instanceof ApplicationFailure ? error.cause : null;
    if (cause?.type === FAILURE.permanent) return { outcome: 'refused', detail: explain(error) };
    const [waitMs] = cause?.details ?? [];
    if (typeof waitMs === 'number') await sleep(waitMs);
    return LOOK_AGAIN;
  }
}

/** A retry, or a late start, could come long after the reads before it. So a failure starts over with new ones. */
function once(waits: Waits, summary: string): MergeActivities & ServiceActivities {
  return proxyActivities<MergeActivities & ServiceActivities>({
    ...serviceOptions(waits, summary),
    scheduleToStartTimeout: FRESH_MS,
    retry: { maximumAttempts: 1 },
  });
}

/** The situation, if the issue is in Merging with an approval that covers this commit. */
function ifApproved({ situation }: Observer, sha: string): Claimed | null {
  if (!situation?.record || situation.issue.status !== 'merging' || situation.pullRequest?.head !== sha)
    return null;
  const decision = route(situation, { byHand: false, stopped: false, foreignPullRequest: null });
  return decision.do === 'merge' ? { ...situation, record: situation.record } : null;
}
