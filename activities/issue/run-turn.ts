import { cancellationSignal } from '@temporalio/activity';
import { chooseAgent, type Role } from '../../config/agent.ts';
import type { TurnOrder } from '../../workflows/issue/activities.ts';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import { renderPrompt } from '../agents/prompts.ts';
import { isRemote } from '../agents/provider.ts';
import type { TurnRequest } from '../agents/turn.ts';
import { permanent } from '../failures.ts';
import type { Host } from '../host.ts';
import { type Discussion, readDiscussion } from '../linear/comments.ts';
import { stableUuid } from '../storage/stable-id.ts';
import { changes } from '../workspace/changes.ts';
import { discardChanges } from '../workspace/edits.ts';
import { push } from '../workspace/push.ts';
import { sync } from '../workspace/sync.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { briefOf } from './brief.ts';
import { type IssueContext, repoSettings } from './context.ts';
import type { Sites } from './sites.ts';
import { commitDetails } from './templates.ts';

export interface TurnKind extends Pick<TurnRequest, 'adopt' | 'replySchema'> {
  /** Names the prompt too. */
  task: string;
  role: Role;
  /** What the prompt is told beyond the brief. */
  view(discussion: Discussion, workspace: Workspace): Promise<object>;
}

export type RunTurn = (order: TurnOrder, kind: TurnKind) => Promise<TurnResult>;

/** Every agent turn of an issue passes through here. */
export function createRunTurn(context: IssueContext, { agents, commands }: Host, sites: Sites): RunTurn {
  const { config, linear, redactor } = context;

  /** A cloud agent sees only what is on GitHub, so it is given the branch before anything has validated it. */
  async function share({ site }: TurnOrder, workspace: Workspace): Promise<void> {
    const result = await push(
      workspace,
      await sites.source(site),
      (await changes(workspace)).head,
      cancellationSignal(),
    );
    if (result.outcome === 'holds_secret')
      throw permanent(`The kept work holds ${result.secret}, so it cannot be pushed for a cloud agent.`);
  }

  async function collect({ site }: TurnOrder, workspace: Workspace): Promise<void> {
    const options = { author: commitDetails(config, site).author, takeBase: false };
    const synced = await sync(workspace, await sites.source(site), options, cancellationSignal());
    if (synced.outcome === 'conflict')
      throw permanent(`The cloud agent's commits conflict with kept work in ${synced.paths.join(', ')}.`);
  }

  return async (order, kind) => {
    const { site } = order;
    const { env, caches, baseBranch } = repoSettings(config, site.repo);
    const chosen = chooseAgent(config.agent, kind.role, order.labels);
    const remote = isRemote(kind.adopt?.provider ?? chosen.provider);
    const writes = kind.role === 'builder';
    const workspace = await sites.open(site);
    await commands.endStray(workspace);
    if (remote && kind.role !== 'planner') await share(order, workspace);

    const request: TurnRequest = {
      ...chosen,
      key: order.key,
      threadId: stableUuid(`thread:${site.issue.id}:${order.thread}`),
      resume: order.resume,
      adopt: kind.adopt,
      task: kind.task,
      subject: site.issue.key,
      transcriptId: site.issue.id,
      workspace,
      access: writes ? 'write' : 'read',
      passEnv: [...config.agent.env, ...env],
      caches,
      replySchema: kind.replySchema,
      remote: {
        repoUrl: (await sites.source(site)).url,
        baseBranch,
        branch: kind.role === 'planner' ? baseBranch : site.branch,
        pullRequestUrl: writes ? (order.pullRequest?.url ?? null) : null,
      },
      async prompt() {
        const discussion = await readDiscussion(linear, site.issue.id);
        const view = {
          ...briefOf(context, order, discussion),
          remote,
          ...(await kind.view(discussion, workspace)),
        };
        return redactor.redact(await renderPrompt(kind.task, view));
      },
    };
    try {
      const turn = await agents.runTurn(request, { signal: cancellationSignal() });
      if (remote && writes) await collect(order, workspace);
      return turn;
    } finally {
      // Earlier work was committed first, so what goes is only what a reader with no isolation wrote.
      if (!writes) await discardChanges(workspace);
    }
  };
}
