import { capReached } from '../../shared/ledger.ts';
import type { Delivery } from '../activities.ts';
import type { ChecksFacts } from '../facts.ts';
import { checkHistoryOf, type Revision } from '../feedback.ts';
import { NeedsPerson, Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { deliver } from './deliver.ts';
import { withPreview } from './deployment.ts';
import { noteHandoff } from './hand-off.ts';

/** One round of feedback. The router then finds what came in meanwhile, or moves the issue on to review. */
export async function revise(issue: Issue, revision: Revision): Promise<void> {
  await begin(issue, revision);
  const { attempt, moves, revisions } = issue.record;
  const key = issue.key('revise', revisions);
  const delivery =
    heldDelivery(issue, key) ??
    (await deliver(issue, {
      key,
      task: { kind: 'revise', feedback: revision.ids, checks: revision.checks },
      summary: 'The Builder revises',
      // After Blocked, a mended base may be what the work was waiting for.
      takeBase: !moves.some((move) => move.to === 'pmReview' && move.attempt === attempt) && attempt > 1,
    }));
  // The summary is a handoff, which an approval can stand on, so it waits for the rules as a first one does.
  issue.observer.memory.delivery = delivery;
  await issue.requireRules('pmReview');
  const request = {
    site: issue.site,
    key,
    delivery: await withPreview(issue, delivery),
    revision,
    record: issue.record,
  };
  const comment = await issue.atSite('quick', 'Comment: revision', (host) =>
    host.ensureRevisionSummary(request),
  );
  noteHandoff(issue, delivery.changes.head, comment);
  const { checks } = issue.record;
  issue.note({ revision: null, handled: revision.handled, checks: checks && { ...checks, toMend: [] } });
}

/** A reviewer on GitHub has requested changes. */
export async function callRevision(issue: Issue): Promise<void> {
  countAutomaticRevision(issue);
  await issue.moveTo('needsRevision', { revision_cause: 'changes_requested' });
}

/** Has the Builder mend the red checks of the pull request's head. */
export async function sendToRevision(issue: Issue, { failedIds }: ChecksFacts): Promise<void> {
  countAutomaticRevision(issue);
  const history = checkHistoryOf(issue.record.checks, headOf(issue));
  issue.note({
    checks: { ...history, seen: [...new Set([...history.seen, ...failedIds])], toMend: failedIds },
    approval: null,
    mergingSince: null,
  });
  await issue.moveTo('needsRevision', { revision_cause: 'checks_failed' });
}

/** Red checks are run again once. If they stay red, and are not red on the base too, they go to the Builder. */
export async function answerChecks(issue: Issue, checks: ChecksFacts): Promise<void> {
  const { repo } = issue.site;
  const sha = headOf(issue);
  const history = checkHistoryOf(issue.record.checks, sha);
  const seen = [...new Set([...history.seen, ...checks.failedIds])];
  await issue.confirm();
  if (headOf(issue) !== sha) throw new Overtaken();

  const rerun = { repo, sha, ids: checks.failedIds };
  if (history.rerunAt === null && (await issue.services('Run the red checks again').ensureRerun(rerun))) {
    issue.note({ checks: { ...history, seen, rerunAt: Date.now() } });
    return issue.save();
  }
  const onBase = await issue.services("Read the base's checks").readBaseChecks({ repo });
  if (!checks.failed.every((name) => onBase.failed.includes(name))) return sendToRevision(issue, checks);
  await issue.comment(`${issue.facts.id}:base_red:${sha}`, { kind: 'base_red', checks: checks.failed });
  issue.note({ checks: { ...history, seen } });
  await issue.save();
}

/** A revision that no person's move asked for. */
export function countAutomaticRevision(issue: Issue): void {
  const { ledger } = issue.record;
  const cap = capReached(ledger, issue.facts.policy.budget, ['automaticRevisions']);
  if (cap !== null) throw new NeedsPerson({ reason: 'over_budget', cap });
  issue.note({ ledger: { ...ledger, automaticRevisions: ledger.automaticRevisions + 1 } });
}

async function begin(issue: Issue, revision: Revision): Promise<void> {
  if (issue.record.revision !== null) return issue.moveTo('revising');
  // A hold saves the record, which must not count a revision that has not begun.
  await issue.requireRules('revising');
  const followsOn =
    issue.facts.status === 'revising' && issue.record.moves.at(-1)?.attempt === issue.record.attempt;
  if ((followsOn && issue.record.status === 'revising') || wasCalledByApp(issue))
    countAutomaticRevision(issue);
  issue.note({
    revision,
    revisions: issue.record.revisions + 1,
    fixes: 0,
    reviewRounds: 0,
    status: 'revising',
  });
  if (issue.facts.status === 'revising') await issue.save();
  await issue.moveTo('revising');
}

/** A hold must not cost a second validation or review. */
function heldDelivery({ observer, situation }: Issue, key: string): Delivery | null {
  const { delivery } = observer.memory;
  const isOfThisRound = delivery?.turnKey?.startsWith(`${key}:`) === true;
  return isOfThisRound && delivery.changes.head === situation.pullRequest?.head ? delivery : null;
}

function wasCalledByApp({ situation: { issue, record, trail } }: Issue): boolean {
  const since = record.handoffs.at(-1)?.at ?? '';
  const moves = [...trail, ...issue.movers].filter(
    ({ status, at, actor }) => status === issue.status && at > since && actor,
  );
  // Pawl's own move was counted when it was made.
  return record.moves.at(-1)?.to !== 'needsRevision' && moves.at(-1)?.actor?.app === true;
}

function headOf({ situation }: Issue): string {
  if (situation.pullRequest === null) throw new Overtaken();
  return situation.pullRequest.head;
}
