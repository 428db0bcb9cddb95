import { cancellationSignal } from '@temporalio/activity';
import type { TurnOrder, WorkspaceActivities } from '../../workflows/issue/activities.ts';
import type { Fault } from '../../workflows/issue/blocker.ts';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import { startOf } from '../agents/excerpt.ts';
import { renderPrompt } from '../agents/prompts.ts';
import { permanent } from '../failures.ts';
import type { Host } from '../host.ts';
import { stableUuid } from '../storage/stable-id.ts';
import { discardChanges } from '../workspace/edits.ts';
import { readBrief } from './brief.ts';
import { type IssueContext, repoSettings } from './context.ts';
import { lackingSections } from './plan-sections.ts';
import { MAX_BODY_LENGTH, post } from './post.ts';
import type { Sites } from './sites.ts';
import { planComment } from './wording/comments.ts';

export type TurnActivities = Pick<WorkspaceActivities, 'runPlanner' | 'ensurePlanComment' | 'runBuilder'>;

const MAX_OUTPUT_LENGTH = 20_000;
/** Leaves room for the lines that Pawl adds to the comment. */
const MAX_PLAN_LENGTH = MAX_BODY_LENGTH - 1000;

export function createTurnActivities(
  context: IssueContext,
  { agents, commands }: Host,
  sites: Sites,
): TurnActivities {
  const { config, redactor } = context;

  async function runTurn(
    task: 'plan' | 'build',
    order: TurnOrder,
    view: () => Promise<object>,
  ): Promise<TurnResult> {
    const { site } = order;
    const { env, caches } = repoSettings(config, site.repo);
    const workspace = await sites.open(site);
    await commands.endStray(workspace);
    const request = {
      key: order.key,
      threadId: stableUuid(`thread:${site.issue.id}:${order.thread}`),
      resume: order.resume,
      task,
      subject: site.issue.key,
      transcriptId: site.issue.id,
      workspace,
      access: task === 'plan' ? 'read' : 'write',
      passEnv: [...config.agent.env, ...env],
      caches,
      prompt: async () =>
        redactor.redact(
          await renderPrompt(task, { ...(await readBrief(context, order)), ...(await view()) }),
        ),
    } as const;
    return agents.runTurn(request, { signal: cancellationSignal() });
  }

  async function faultView(fault: Fault | null): Promise<object> {
    if (fault === null) return {};
    if (!('failure' in fault)) return { [fault.reason]: fault };
    const output = (await commands.outputOf(fault.outputKey, MAX_OUTPUT_LENGTH)) ?? fault.failure.excerpt;
    return { failure: { ...fault.failure, outcome: fault.failure.outcome.replace('_', ' '), output } };
  }

  return {
    async runPlanner(order) {
      // Earlier work was committed first, so what goes is only what a planner with no isolation wrote.
      const turn = await runTurn('plan', order, async () => ({ lacking: order.lacking.join(', ') })).finally(
        async () => discardChanges(await sites.open(order.site)),
      );
      const plan = turn.outcome === 'replied' ? await agents.replyOf(order.key) : null;
      return { ...turn, lacking: plan === null ? [] : lackingSections(plan) };
    },

    async ensurePlanComment(request) {
      const reply = await agents.replyOf(request.turnKey);
      if (reply === null) throw permanent("The planner's reply is no longer in this host's journal.");
      const plan = { ...request, text: startOf(reply, MAX_PLAN_LENGTH), lacking: lackingSections(reply) };
      return post(context, request, (audience) => planComment(plan, audience));
    },

    runBuilder: (order) =>
      runTurn('build', order, async () => ({ hasWork: order.hasWork, ...(await faultView(order.fault)) })),
  };
}
