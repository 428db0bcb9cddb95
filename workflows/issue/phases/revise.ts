import { capReached } from '../../shared/ledger.ts';
import type { Delivery } from '../activities.ts';
import type { Revision } from '../feedback.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { deliver } from './deliver.ts';
import { withPreview } from './deployment.ts';
import { noteHandoff } from './hand-off.ts';

/** One round of feedback. The router then finds what came in meanwhile, or moves the issue on to review. */
export async function revise(issue: Issue, revision: Revision): Promise<void> {
  await begin(issue, revision);
  const { attempt, moves } = issue.record;
  const delivery =
    heldDelivery(issue) ??
    (await deliver(issue, {
      key: keyOfRound(issue),
      task: { kind: 'revise', feedback: revision.ids, checks: revision.checks },
      summary: 'The Builder revises',
      // After Blocked, a mended base may be what the work was waiting for.
      takeBase: !moves.some((move) => move.to === 'pmReview' && move.attempt === attempt) && attempt > 1,
    }));
  await sumUp(issue, revision, delivery);
}

/** A person moved the issue on once the round was pushed. Its summary, which they may have read, is still the handoff. */
export async function finishPushedRevision(issue: Issue): Promise<void> {
  const { revision } = issue.record;
  const delivery = heldDelivery(issue);
  if (revision && delivery) await sumUp(issue, revision, delivery);
}

async function sumUp(issue: Issue, revision: Revision, delivery: Delivery): Promise<void> {
  // The summary is a handoff, which an approval can stand on, so it waits for the rules as a first one does.
  issue.observer.memory.delivery = delivery;
  await issue.requireRules('pmReview');
  const request = {
    site: issue.site,
    // A summary that the record missed must not stand for a later commit.
    key: `${keyOfRound(issue)}:${delivery.changes.head}`,
    delivery: await withPreview(issue, delivery),
    revision,
    record: issue.record,
  };
  const comment = await issue.atSite('quick', 'Comment: revision', (host) =>
    host.ensureRevisionSummary(request),
  );
  noteHandoff(issue, delivery.changes.head, comment);
  const { checks } = issue.record;
  issue.note({
    handled: revision.handled,
    checks: checks && { ...checks, toMend: checks.toMend.filter((id) => !revision.checks.includes(id)) },
  });
}

/** Asks for a revision that no person's move asked for. */
export async function callRevision(
  issue: Issue,
  cause: 'changes_requested' | 'checks_failed',
): Promise<void> {
  countAutomaticRevision(issue);
  // A round that a person broke off is over: its feedback is still open, and joins this one.
  issue.note({ revision: null, approval: null, mergingSince: null });
  await issue.moveTo('needsRevision', { revision_cause: cause });
}

function countAutomaticRevision(issue: Issue): void {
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

function keyOfRound(issue: Issue): string {
  return issue.key('revise', issue.record.revisions);
}

/** A hold must not cost a second validation or review. */
function heldDelivery(issue: Issue): Delivery | null {
  const { delivery } = issue.observer.memory;
  const isOfThisRound = delivery?.turnKey?.startsWith(`${keyOfRound(issue)}:`) === true;
  return isOfThisRound && delivery.changes.head === issue.situation.pullRequest?.head ? delivery : null;
}

function wasCalledByApp({ situation: { issue, record, trail } }: Issue): boolean {
  const since = record.handoffs.at(-1)?.at ?? '';
  if (
    trail.some(({ status, at, askedBy }) => status === issue.status && at > since && askedBy?.app === false)
  )
    return false;
  const moves = [...trail, ...issue.movers].filter(
    ({ status, at, actor }) => status === issue.status && at > since && actor,
  );
  // Pawl's own move was counted when it was made.
  return record.moves.at(-1)?.to !== 'needsRevision' && moves.at(-1)?.actor?.app === true;
}
