import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  proxyActivities,
  sleep,
} from '@temporalio/workflow';
import { restraintIn } from '../brake/wait.ts';
import { freshMemory } from '../issue/memory.ts';
import { gateMerge } from '../issue/merge-gate.ts';
import { Observer } from '../issue/observer.ts';
import { route } from '../issue/route.ts';
import { serviceOptions } from '../shared/activity-options.ts';
import { explain, FAILURE } from '../shared/failures.ts';
import { type MergeActivities, mergeActivities } from './activities.ts';
import type { LandingRequest, LandingResult, Place } from './messages.ts';

const LOOK_AGAIN: LandingResult = { outcome: 'look_again' };

/** Takes nobody's word: it reads the status, the approval, the checks and the base again, and then merges. */
export async function land(
  holder: Place,
  request: LandingRequest,
  holdsTurn: () => boolean,
): Promise<LandingResult> {
  const { repo, pullRequest } = request.record;
  if (repo === null || pullRequest === null) return LOOK_AGAIN;
  const target = { repo, number: pullRequest.number, sha: request.sha };
  try {
    if (!(await isApproved(holder, request))) return LOOK_AGAIN;
    const standing = await mergeActivities(holder.waits, `${holder.key}: read the base again`).readStanding(
      target,
    );
    const isTested = standing.checks.total > 0 || request.record.validated?.sha === request.sha;
    const gate = gateMerge(standing, { isRepair: false, isTested, expectedChecks: 0, justPushed: false });
    if (standing.pullRequest.head !== request.sha || gate.do !== 'land' || !holdsTurn()) return LOOK_AGAIN;

    // A retry could come long after these reads, so a merge that fails starts over with new ones.
    const options = serviceOptions(holder.waits, `${holder.key}: merge ${request.sha.slice(0, 7)}`);
    return await proxyActivities<MergeActivities>({ ...options, retry: { maximumAttempts: 1 } }).ensureMerged(
      target,
    );
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    const restraint = restraintIn(error);
    if (restraint !== null) return { outcome: 'paused', restraint };
    const cause = error.cause instanceof ApplicationFailure ? error.cause : null;
    if (cause?.type === FAILURE.permanent) return { outcome: 'refused', detail: explain(error) };
    const [waitMs] = cause?.details ?? [];
    if (typeof waitMs === 'number') await sleep(waitMs);
    return LOOK_AGAIN;
  }
}

async function isApproved(holder: Place, { sha, record, trail }: LandingRequest): Promise<boolean> {
  const observer = new Observer(holder.issueId, { ...freshMemory(), record, trail }, holder.waits);
  await observer.look();
  const { situation } = observer;
  if (!situation?.record || situation.issue.status !== 'merging' || situation.pullRequest?.head !== sha)
    return false;
  if (route(situation, { byHand: false, stopped: false, foreignPullRequest: null }).do !== 'merge')
    return false;
  return 'evidence' in (await observer.checkRules({ ...situation, record: situation.record }, 'merging'));
}
