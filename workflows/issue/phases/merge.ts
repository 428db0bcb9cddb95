import { CancellationScope, condition } from '@temporalio/workflow';
import { awaitRelease } from '../../brake/wait.ts';
import { Seat } from '../../merge-queue/seat.ts';
import { askHost } from '../../shared/host.ts';
import { supervise } from '../../shared/supervise.ts';
import { NeedsPerson, Overtaken, Restrained } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { awaitsReview, type RedBase, type TurnEnd } from '../merge-gate.ts';
import type { Approval } from '../record.ts';
import { isWantedElsewhere, rest, restUntilMoved } from '../rest.ts';
import { approvedHead, vetApprover } from './approved.ts';
import { close } from './close.ts';
import { readStanding, useTurn } from './merge-turn.ts';
import { sendToRevision } from './red-checks.ts';
import { callRevision } from './revise.ts';

const MAX_SILENCES = 3;

class TurnExpired extends Error {}

/** One stay in the merge queue. Whatever has to wait for a person waits without the turn. */
export async function merge(issue: Issue, approval: Approval): Promise<void> {
  await vetApprover(issue);
  issue.note({ approval, mergingSince: issue.record.mergingSince ?? Date.now() });
  await issue.moveTo('merging');
  const { repo, base } = await issue
    .merging('Name the merge queue')
    .readBranchNames({ repo: issue.site.repo });

  // Learning with the turn in hand that the host is gone would hold up the whole queue.
  if (issue.record.host !== null) await askHost(issue.record.host, issue.facts.policy.waits);
  const seat = new Seat({ repo, base });
  const end = await stayInQueue(issue, seat).catch(async (error: unknown): Promise<TurnEnd> => {
    if (await seat.hasMerged()) return { why: 'merged' };
    throw error;
  });
  switch (end.why) {
    case 'queue_silent':
      return askAgain(issue);
    case 'merged':
      return followMerge(issue);
    case 'red':
      return sendToRevision(issue, end.checkIds);
    case 'changes_requested':
      return callRevision(issue, end.why);
    case 'lacks_review':
      return awaitReview(issue);
    case 'base_red':
      return awaitBase(issue, base, end);
    case 'restrained':
      issue.showRestraint(end.restraint);
      issue.observer.memory.turnsInPlace = 0;
      return issue.attend(() => awaitRelease(end.step));
    case 'expired':
      return goToTheBack(issue);
  }
}

async function stayInQueue(issue: Issue, seat: Seat): Promise<TurnEnd> {
  try {
    await awaitTurn(issue, seat);
    return await supervise(
      () => useTurn(issue, seat),
      async () => {
        await condition(() => seat.state === 'expired');
        throw new TurnExpired();
      },
    );
  } catch (error) {
    if (error instanceof TurnExpired) return { why: 'expired' };
    if (error instanceof Restrained) return { why: 'restrained', restraint: error.restraint, step: 'turn' };
    throw error;
  } finally {
    await seat.leave();
  }
}

async function awaitTurn(issue: Issue, seat: Seat): Promise<void> {
  const { observer } = issue;
  issue.show('Waiting for its turn in the merge queue.');
  while (seat.state === 'waiting') {
    const { id, key, priority, policy } = issue.facts;
    const arrivedAt = issue.record.mergingSince ?? Date.now();
    await seat.queueUp(
      { issueId: id, key, priority, arrivedAt, waits: policy.waits },
      () => observer.hasNews || isWantedElsewhere(issue),
    );
    // It comes back with the same time of arrival, and so to the same place.
    if (seat.state === 'waiting' && isWantedElsewhere(issue)) {
      observer.memory.turnsInPlace = 0;
      throw new Overtaken();
    }
    if (observer.hasNews) await issue.confirm();
    approvedHead(issue);
  }
}

/** The router would not close an issue that a person has ended since, and its merge would go unchecked. */
async function followMerge(issue: Issue): Promise<void> {
  issue.observer.memory.turnsInPlace = 0;
  issue.show('Reporting the merge.');
  await CancellationScope.nonCancellable(() => issue.observer.lookAtPullRequest());
  await close(issue);
}

async function awaitReview(issue: Issue): Promise<void> {
  const { sha } = approvedHead(issue);
  const notice = { kind: 'review_needed', record: issue.record, sha } as const;
  await issue.mergeComment(`${issue.facts.id}:review_needed:${sha}`, notice);
  const hasNews = (): boolean => issue.observer.hasChecksNews;
  // GitHub's verdict can lag behind a review that was just given, so a look is followed by one more.
  let mayLag = true;
  for (;;) {
    const atMostMs = mayLag ? issue.facts.policy.waits.checksPoll : null;
    await rest(issue, 'github_review', 'Waiting for an approval on GitHub.', hasNews, atMostMs);
    mayLag = hasNews();
    const standing = await readStanding(issue);
    if (standing.requestsChanges) return callRevision(issue, 'changes_requested');
    if (!awaitsReview(standing)) return;
  }
}

async function awaitBase(issue: Issue, base: string, { commit, failing, inCi }: RedBase): Promise<void> {
  const notice = { kind: 'base_red', repo: issue.site.repo, commit, failing } as const;
  await issue.mergeComment(issue.key('base_red'), notice);
  const seen = { tip: commit, failed: inCi ? failing : [] };
  await restUntilMoved(issue, 'base_red', `Waiting for ${base} to be mended: it is red itself.`, seen);
}

/** One overrun may be nobody's fault: a worker that was down has them too. */
async function goToTheBack(issue: Issue): Promise<void> {
  const { queue } = issue.record;
  await issue.confirm();
  if (queue.overruns > 0) throw new NeedsPerson({ reason: 'turn_expired' });
  issue.note({ queue: { ...queue, overruns: queue.overruns + 1 }, mergingSince: Date.now() });
  await issue.save();
}

/** The queue may have merged before it fell silent, and then `confirm` gives way to the close. */
async function askAgain(issue: Issue): Promise<void> {
  await issue.confirm();
  const { queue } = issue.record;
  if (queue.silences + 1 >= MAX_SILENCES) throw new NeedsPerson({ reason: 'queue_silent' });
  issue.note({ queue: { ...queue, silences: queue.silences + 1 } });
  await issue.save();
}
