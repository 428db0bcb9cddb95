import type { Candidate } from '../../merge-queue/activities.ts';
import { approverOf, covers, judgeApproval } from '../approval.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

/** The pull request's head as last read. Throws `Overtaken` unless the approval stands, and covers it. */
export function approvedHead({ situation, site }: Issue): Candidate {
  const { pullRequest, record } = situation;
  if (pullRequest?.state !== 'open' || !covers(record, pullRequest.head)) throw new Overtaken();
  if (judgeApproval(situation).approval === null) throw new Overtaken();
  return { repo: site.repo, number: pullRequest.number, sha: pullRequest.head };
}

/** Throws `Overtaken` if the approver turns out to be an app, and the router then sends the issue back. */
export async function vetApprover(issue: Issue): Promise<void> {
  const mover = approverOf(issue.situation);
  if (mover === null || !(await issue.observer.isApp(mover))) return;
  issue.note({ approval: null });
  throw new Overtaken();
}
