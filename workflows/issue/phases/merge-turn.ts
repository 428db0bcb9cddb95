import type { Standing } from '../../merge-queue/activities.ts';
import type { Seat } from '../../merge-queue/seat.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import {
  gateMerge,
  type GateWait,
  type HeadHistory,
  type Step,
  type TurnEnd,
  waitFor,
} from '../merge-gate.ts';
import { repairAt } from '../record.ts';
import { approvedHead, vetApprover } from './approved.ts';
import { answerRed, validateHead } from './red-head.ts';
import { bringInBase } from './repair.ts';

/** Brings the head to where it holds the base and is green, and then asks the queue to merge it. */
export async function useTurn(issue: Issue, seat: Seat): Promise<TurnEnd> {
  const waitingSince = new Map<string, number>();
  for (;;) {
    const standing = await readStanding(issue);
    const step = await takeStep(issue, seat, standing);
    if (step !== null && 'why' in step) return step;
    if (step !== null) {
      const { within, otherwise } = step;
      const ending = otherwise === 'askForReview' ? otherwise : otherwise?.reason;
      const name = `${standing.pullRequest.head} ${within} ${ending}`;
      const since = waitingSince.get(name) ?? Date.now();
      waitingSince.set(name, since);
      const end = await wait(issue, step, Date.now() - since);
      if (end !== null) return end;
    }
    if (issue.observer.hasNews) await issue.confirm();
  }
}

/** For the head as GitHub has it now, which the approval must cover. */
export async function readStanding(issue: Issue): Promise<Standing> {
  for (;;) {
    const candidate = approvedHead(issue);
    issue.observer.hasChecksNews = false;
    const standing = await issue
      .merging('Read the checks and the base')
      .readStanding({ ...candidate, handled: issue.record.handled });
    issue.observer.pullRequest = standing.pullRequest;
    if (approvedHead(issue).sha === candidate.sha) return standing;
  }
}

async function takeStep(issue: Issue, seat: Seat, standing: Standing): Promise<Step> {
  const gate = gateMerge(standing, await historyOf(issue, standing));
  switch (gate.do) {
    case 'block':
      throw new NeedsPerson(gate.blocker);
    case 'wait':
      return gate;
    case 'markReady':
      await issue.merging('Mark the draft ready').ensureReadyForReview(approvedHead(issue));
      return waitFor('the draft to be marked ready');
    case 'bringInBase':
      return bringInBase(issue, standing.pullRequest.head);
    case 'validate':
      return validateHead(issue, standing);
    case 'answerRed':
      return answerRed(issue, standing, { checks: standing.checks.failed });
    case 'askForReview':
      return { why: 'lacks_review' };
    case 'revise':
      return { why: 'changes_requested' };
    case 'land':
      return land(issue, seat);
  }
}

async function historyOf(issue: Issue, { pullRequest: { head } }: Standing): Promise<HeadHistory> {
  const { handoffs, validated } = issue.record;
  const handoff = handoffs.at(-1);
  const repair = repairAt(issue.record, head);
  const approved =
    handoff && repair
      ? await issue
          .services("Read the approved commit's checks")
          .readChecks({ repo: issue.site.repo, sha: handoff.sha })
      : null;
  return {
    isRepair: repair !== undefined,
    isValidated: validated?.sha === head,
    owesValidation: repair?.owesValidation === true,
    expectedChecks: approved?.total ?? 0,
    justPushed: Date.now() < (repair?.at ?? validated?.at ?? 0) + issue.facts.policy.waits.checksGrace,
  };
}

async function land(issue: Issue, seat: Seat): Promise<Step> {
  await vetApprover(issue);
  const { record, trail } = issue.situation;
  const { sha } = approvedHead(issue);
  issue.show(`Asking the queue to merge ${sha.slice(0, 7)}.`);
  const result = await seat.land({ sha, record, trail }, issue.facts.policy.waits.checksPoll);
  if (result === null) return { why: 'queue_silent' };
  if (result.outcome === 'merged') return { why: 'merged' };
  if (result.outcome === 'paused') return { why: 'restrained', restraint: result.restraint, step: 'merge' };
  if (result.outcome === 'refused') throw new NeedsPerson({ reason: 'merge_refused', detail: result.detail });
  // The queue found something that this workflow has not seen.
  await issue.confirm();
  await issue.requireRules('merging');
  approvedHead(issue);
  return waitFor('GitHub to accept the merge');
}

/** The looks thin out, so a check that takes hours costs few calls and little history. */
async function wait(
  issue: Issue,
  { for: what, within, otherwise }: GateWait,
  waited: number,
): Promise<TurnEnd | null> {
  const { waits } = issue.facts.policy;
  if (otherwise !== null && waited > waits[within]) {
    if (otherwise === 'askForReview') return { why: 'lacks_review' };
    throw new NeedsPerson(otherwise);
  }
  issue.show(`Waiting for ${what}.`);
  await issue.observer.awaitChecks(Math.max(waits.checksPoll, Math.round(waited / 10)));
  return null;
}
