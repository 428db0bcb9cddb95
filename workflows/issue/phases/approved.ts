import type { Candidate } from '../../merge-queue/activities.ts';
import { approverOf, covers, judgeApproval, type Mover } from '../approval.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

/** The pull request's head as last read. Throws `Overtaken` unless the approval stands, and covers it. */
export function approvedHead({ situation, site }: Issue): Candidate {
  const { pullRequest, record } = situation;
  if (pullRequest?.state !== 'open' || !covers(record, pullRequest.head)) throw new Overtaken();
  if (judgeApproval(situation).approval === null) throw new Overtaken();
  return { repo: site.repo, number: pullRequest.number, sha: pullRequest.head };
}

/** A webhook names an app's user as it does a person, so Linear is asked where its history is silent. */
export async function isApp(issue: Issue, { actor, fromHistory }: Mover): Promise<boolean> {
  if (actor.app || fromHistory || actor.id === null) return actor.app;
  return issue.merging('Ask whether a person moved it').isAppUser({ userId: actor.id });
}

/** Throws `Overtaken` if the approver turns out to be an app, and the router then sends the issue back. */
export async function vetApprover(issue: Issue): Promise<void> {
  const mover = approverOf(issue.situation);
  if (mover === null || !(await isApp(issue, mover))) return;
  const { memory } = issue.observer;
  memory.trail = memory.trail.map((entry) =>
    entry.actor?.id === mover.actor.id ? { ...entry, actor: { ...mover.actor, app: true } } : entry,
  );
  issue.note({ approval: null });
  throw new Overtaken();
}
