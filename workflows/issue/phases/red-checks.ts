import type { ChecksFacts } from '../facts.ts';
import { type CheckHistory, checkHistoryOf } from '../feedback.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { callRevision } from './revise.ts';

/** Red checks are run again once. If they stay red, and are not red on the base too, they go to the Builder. */
export async function answerChecks(issue: Issue, checks: ChecksFacts): Promise<void> {
  const { sha } = historyOf(issue);
  await issue.confirm();
  if (historyOf(issue).sha !== sha) throw new Overtaken();
  if (await isRunningAgain(issue, checks)) return issue.save();

  const onBase = await issue.services("Read the base's checks").readBaseChecks({ repo: issue.site.repo });
  const isLate = Date.now() > (issue.record.validated?.at ?? 0) + issue.facts.policy.waits.checks;
  if (!isLate && checks.failed.some((name) => onBase.pending.includes(name))) {
    return pause(issue, 'Checks are red. Waiting to see whether they are red on the base too.');
  }
  const own = checks.failedIds.filter((_id, index) => !onBase.failed.includes(checks.failed[index] ?? ''));
  if (own.length > 0) return sendToRevision(issue, checks.failedIds, own);
  await issue.comment(`${issue.facts.id}:base_red:${sha}`, { kind: 'base_red', checks: checks.failed });
  noteChecks(issue, checks.failedIds);
  await issue.save();
}

/** A check may be flaky, so each commit's red checks get one more run before any agent is paid. */
export async function isRunningAgain(issue: Issue, { failedIds: ids }: ChecksFacts): Promise<boolean> {
  if (ids.length === 0) return false;
  const { sha, rerunAt, seen } = historyOf(issue);
  if (rerunAt !== null) {
    return (
      Date.now() < rerunAt + issue.facts.policy.waits.checksGrace && ids.every((id) => seen.includes(id))
    );
  }
  const rerun = await issue
    .services('Run the red checks again')
    .ensureRerun({ repo: issue.site.repo, sha, ids });
  if (rerun.length > 0) noteChecks(issue, rerun, { rerunAt: Date.now() });
  return rerun.length > 0;
}

/** Has the Builder mend red checks of the pull request's head. */
export async function sendToRevision(issue: Issue, failedIds: string[], toMend = failedIds): Promise<void> {
  // Noted first: if the cap stops this revision, the one that a person then grants must still get them.
  noteChecks(issue, failedIds, { toMend });
  await callRevision(issue, 'checks_failed');
}

async function pause(issue: Issue, why: string): Promise<void> {
  issue.show(why);
  await issue.observer.awaitChecks(issue.facts.policy.waits.checksPoll);
  issue.observer.memory.turnsInPlace = 0;
}

function noteChecks(issue: Issue, seen: string[], changes: Partial<CheckHistory> = {}): void {
  const history = historyOf(issue);
  issue.note({ checks: { ...history, ...changes, seen: [...new Set([...history.seen, ...seen])] } });
}

function historyOf({ situation: { record, pullRequest } }: Issue): CheckHistory {
  if (pullRequest === null) throw new Overtaken();
  return checkHistoryOf(record.checks, pullRequest.head);
}
