import type { TurnResult } from '../../shared/agent-turn.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { requireReply, takeTurn } from './turn.ts';
import { prepareWorkspace } from './workspace.ts';

type Draft = TurnResult & { lacking: string[]; key: string };

export async function plan(issue: Issue): Promise<void> {
  await issue.moveTo('planning');
  const draft = await issue.attend(() => draftPlan(issue));
  const comment = await issue.atSite('quick', 'Comment: plan', (host) =>
    host.ensurePlanComment({
      issue: issue.ref,
      key: issue.key('plan'),
      turnKey: draft.key,
      model: draft.model,
      usage: draft.threadUsage,
      awaitsApproval: issue.facts.policy.planApproval,
      replaces: issue.facts.planCommentId !== null,
    }),
  );
  issue.note({ plan: { commentId: comment.id, attempt: issue.record.attempt } });
  if (issue.facts.policy.planApproval) await issue.save();
  else await issue.moveTo('readyForBuild', { plan_comment: comment.id });
}

/** Sends an issue that needs a plan, and has none, to planning. */
export async function reroute(issue: Issue): Promise<void> {
  await issue.requireRules('readyForPlanning');
  // The plan of this attempt was deleted, and its key is spent.
  if (issue.record.plan?.attempt === issue.record.attempt) issue.note({ attempt: issue.record.attempt + 1 });
  await issue.comment(issue.key('plan_required'), { kind: 'plan_required' });
  await issue.moveTo('readyForPlanning');
}

async function draftPlan(issue: Issue): Promise<Draft> {
  await prepareWorkspace(issue);
  const first = await askPlanner(issue, []);
  const draft = first.lacking.length === 0 ? first : await askPlanner(issue, first.lacking);
  if (draft.summary.trim() === '')
    throw new NeedsPerson({ reason: 'agent_failed', detail: 'The plan was empty.' });
  return draft;
}

async function askPlanner(issue: Issue, lacking: string[]): Promise<Draft> {
  const thread = `planner-${issue.record.attempt}`;
  const again = lacking.length > 0;
  const key = issue.key('plan', again ? 1 : 0);
  const summary = again ? 'The planner completes the plan' : 'The planner reads the repo';
  const turn = await takeTurn(issue, { key, thread, resume: again, summary }, (host, order) =>
    host.runPlanner({ ...order, lacking }),
  );
  requireReply(turn);
  return { ...turn, key };
}
