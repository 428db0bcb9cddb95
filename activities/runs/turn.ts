import { cancellationSignal } from '@temporalio/activity';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import { type Review, withBaseInstructions } from '../agents/base-instructions.ts';
import { turnRequest, type TurnSpec } from '../agents/turn-request.ts';
import type { TurnRequest } from '../agents/turn.ts';
import type { RunContext } from './context.ts';

/** One agent turn of a run, with its whole reply. That is empty if the agent gave none. */
export async function askAgent(
  context: RunContext,
  runId: string,
  { review, ...spec }: Omit<TurnSpec, 'transcriptId'> & { review?: Review },
): Promise<Pick<TurnResult, 'outcome' | 'summary'> & { reply: string }> {
  const { agents, workspaces } = context.host;
  const request = turnRequest(context, { ...spec, transcriptId: runId });
  const signal = cancellationSignal();
  const run = (asked: TurnRequest): Promise<TurnResult> => agents.runTurn(asked, { signal });
  const { outcome, summary } = await (review
    ? withBaseInstructions(workspaces, review, { request, signal }, run)
    : run(request));
  return { outcome, summary, reply: (await agents.replyOf(spec.key)) ?? '' };
}
