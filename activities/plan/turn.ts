import { cancellationSignal } from '@temporalio/activity';
import type { RunSite } from '../../workflows/plan/activities.ts';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import { renderPrompt } from '../agents/prompts.ts';
import type { TurnRequest } from '../agents/turn.ts';
import type { RunContext } from '../runs/context.ts';
import { stableUuid } from '../storage/stable-id.ts';
import type { Source } from './files/snapshot.ts';
import { ensureCopy } from './workspace.ts';

interface PlanTurn extends Pick<TurnRequest, 'key' | 'subject' | 'access' | 'replySchema'> {
  task: 'decompose' | 'generate';
  thread: string;
  /** The agent's own folder, and what it starts as a copy of. */
  folder: string;
  source(): Promise<Source | null>;
  view(): Promise<object>;
}

/** Each prompt is whole, so a thread that is lost, or begun by another provider, simply starts again. */
export function runPlanTurn(
  { config, redactor, host }: RunContext,
  { runId, workspace }: RunSite,
  turn: PlanTurn,
): Promise<TurnResult> {
  const { key, task, subject, access, replySchema, folder } = turn;
  const signal = cancellationSignal();
  const request: TurnRequest = {
    key,
    task,
    subject,
    access,
    replySchema,
    threadId: stableUuid(`thread:${turn.thread}`),
    resume: false,
    transcriptId: runId,
    workspace: { path: folder, gitDirs: [] },
    // The copy links to the workspace's node_modules.
    readable: workspace === null ? [] : [workspace],
    passEnv: config.agent.env,
    caches: [],
    async prompt() {
      await ensureCopy(await turn.source(), folder, signal);
      return redactor.redact(await renderPrompt(`plans/${task}`, await turn.view()));
    },
  };
  return host.agents.runTurn(request, { signal });
}

/** Why a turn gave nothing to go on with, or null. */
export function failureOf({ outcome, summary }: TurnResult): string | null {
  if (outcome === 'replied') return null;
  return outcome === 'blocked' ? `The agent asks for a person: ${summary}` : summary;
}
