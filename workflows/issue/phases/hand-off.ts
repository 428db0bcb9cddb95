import { goesForward } from '../../lifecycle/lifecycle.ts';
import type { Comment, Delivery } from '../activities.ts';
import type { Refusal } from '../approval.ts';
import { NeedsPerson, Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { ISSUE_LIFECYCLE } from '../lifecycle.ts';
import { KEPT_HANDOFFS } from '../record.ts';
import type { Claimed } from '../situation.ts';
import { withPreview } from './deployment.ts';

/** Gives the pull request's head to the reviewers: after a build, and again after anyone else's push. */
export async function handOff(issue: Issue): Promise<void> {
  const { pullRequest } = issue.situation;
  if (pullRequest === null) throw new Overtaken();
  const { head } = pullRequest;
  const { memory } = issue.observer;
  const built = memory.delivery?.changes.head === head ? memory.delivery : null;
  const last = issue.record.handoffs.at(-1);

  if (built || last?.sha !== head || issue.record.validated?.sha !== head) {
    const delivery = built ?? (await validatePush(issue, head));
    // A hold must not cost a second validation.
    memory.delivery = delivery;
    await issue.requireRules('pmReview');
    // The last handoff is in the key, so that a head which returns to an earlier commit is handed over again.
    // The attempt is not, so that the next one finds a comment which this one had no time to record.
    const key = `${issue.facts.id}:handoff:${pullRequest.url}:${last?.commentId ?? 'first'}:${head}`;
    const comment = await issue.comment(key, {
      kind: 'handoff',
      delivery: await withPreview(issue, delivery),
      record: issue.record,
      again: last !== undefined && last.sha !== head,
    });
    noteHandoff(issue, head, comment);
  }
  if (issue.facts.status === 'pmReview' || wasAnswered(issue.situation)) await issue.save();
  else await issue.moveTo('pmReview');
}

/** The comment may be an earlier run's, and a person may have moved the issue on after reading it. */
function wasAnswered({ issue, record, trail }: Claimed): boolean {
  const handedOverAt = record.handoffs.at(-1)?.at ?? '';
  return (
    goesForward(ISSUE_LIFECYCLE, 'pmReview', issue.status) &&
    trail.some(({ status, at }) => status === issue.status && at > handedOverAt)
  );
}

/** From here on, only a new approval counts. A round that was broken off is over, and its feedback joins the next. */
export function noteHandoff(issue: Issue, sha: string, comment: Comment): void {
  const handoffs = [...issue.record.handoffs, { sha, commentId: comment.id, at: comment.at }];
  issue.note({
    handoffs: handoffs.slice(-KEPT_HANDOFFS),
    approval: null,
    mergingSince: null,
    revision: null,
  });
  issue.observer.memory.delivery = null;
}

/** Undoes a move towards the merge that no approval stands behind. */
export async function sendBack(
  issue: Issue,
  refusal: Refusal,
  to: 'pmReview' | 'engineeringReview',
): Promise<void> {
  await issue.comment(`${issue.facts.id}:sent_back:${issue.facts.span}`, { kind: 'sent_back', refusal, to });
  issue.note({ approval: null, mergingSince: null });
  await issue.moveTo(to);
}

async function validatePush(issue: Issue, commit: string): Promise<Delivery> {
  const { validation, changes, weakenings } = await issue.attend(() =>
    issue.atSite('commands', 'Validate the pushed commit', (host) =>
      host.validateCommit({ site: issue.site, commit }),
    ),
  );
  if (issue.situation.pullRequest?.head !== commit) throw new Overtaken();
  if (validation.failure)
    throw new NeedsPerson({ reason: 'push_fails_validation', commit, failure: validation.failure });
  issue.note({ validated: { sha: commit, at: Date.now() } });
  const pushed = { summary: null, turnKey: null, changes, weakenings, validation, review: null };
  const untold = issue.observer.memory.delivery;
  if (!untold?.summary && !untold?.review) return pushed;
  const { summary, review, builtCommit = untold.changes.head } = untold;
  return { ...pushed, summary, review, ...(builtCommit !== commit && { builtCommit }) };
}
