import type { Changes } from '../../shared/workspace.ts';
import type { AgentReview } from '../activities.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { requireReply, takeTurn } from './turn.ts';

/** Each round has a fresh thread, so the reviewer knows the diff and none of the Builder's excuses. */
export async function reviewDiff(issue: Issue, { base, head }: Changes): Promise<AgentReview> {
  const { attempt, revisions, fixes, reviewRounds } = issue.record;
  const thread = ['reviewer', attempt, revisions, fixes + reviewRounds, head.slice(0, 7)].join('-');
  const summary = 'A second agent reviews the diff';
  const turn = await takeTurn(
    issue,
    { key: issue.key(thread), thread, resume: false, summary },
    (host, order) => host.runReviewer({ ...order, base, head }),
  );
  requireReply(turn);
  if (turn.findings === null) {
    throw new NeedsPerson({
      reason: 'agent_failed',
      detail: `The reviewer's reply does not fit its schema:\n${turn.summary}`,
    });
  }
  return { model: turn.model, findings: turn.findings };
}
