import {
  condition,
  getExternalWorkflowHandle,
  isCancellation,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { issueWorkflowId } from '../issue/messages.ts';
import { escapeMarkdown } from '../shared/markdown.ts';
import { showInMemo } from '../shared/memo.ts';
import { renew } from '../shared/renew.ts';
import { land, LOOK_AGAIN } from './land.ts';
import { advance, join, leave, type Line, type Turn } from './line.ts';
import {
  joinSignal,
  type LandingRequest,
  landSignal,
  leaveSignal,
  QUEUE_MEMO,
  type QueueName,
  type QueueNews,
  type QueueReport,
  queueNewsSignal,
} from './messages.ts';

interface QueueState extends Line {
  request: LandingRequest | null;
}

export interface QueueInput {
  queue: QueueName;
  state?: QueueState;
}

/** Hands out the turn to merge into one branch, and makes every merge. It ends when nobody waits. */
export async function mergeQueueWorkflow({
  queue,
  state = { holder: null, waiting: [], request: null },
}: QueueInput): Promise<void> {
  const change = (line: Line): void => {
    Object.assign(state, line);
    show(queue, state);
  };
  setHandler(joinSignal, (place) => change(join(state, place)));
  setHandler(leaveSignal, ({ ticket }) => change(leave(state, ticket)));
  setHandler(landSignal, (request) => {
    if (request.ticket === state.holder?.ticket) state.request = request;
  });

  for (;;) {
    change(advance(state, Date.now()));
    const turn = state.holder;
    if (turn === null) return;
    if ((await attend(state, turn)) === 'over') change(leave(state, turn.ticket));
    if (workflowInfo().continueAsNewSuggested) await renew<typeof mergeQueueWorkflow>({ queue, state });
  }
}

/** One round of a turn. Telling the holder again that it has the turn is how the queue learns that it is gone. */
async function attend(state: QueueState, turn: Turn): Promise<'over' | 'goes_on'> {
  const holds = (): boolean => state.holder?.ticket === turn.ticket && Date.now() < turn.endsAt;
  const request = (): LandingRequest | null => (state.request?.ticket === turn.ticket ? state.request : null);
  if (Date.now() >= turn.endsAt) {
    await tell(turn, { about: 'expiry' });
    return 'over';
  }
  if (!(await tell(turn, { about: 'turn' }))) return 'over';
  const patience = Math.max(1, Math.min(turn.waits.checksPoll, turn.endsAt - Date.now()));
  await condition(() => !holds() || request() !== null, patience);

  const asked = request();
  if (asked === null) return 'goes_on';
  state.request = null;
  // One who has left is answered too, since it waits to hear whether there is a merge to clean up after.
  const result = holds() ? await land(turn, asked, holds) : LOOK_AGAIN;
  await tell(turn, { about: 'landing', result });
  return result.outcome === 'look_again' ? 'goes_on' : 'over';
}

/** False if the run that holds the turn has ended. */
async function tell({ issueId, runId, ticket }: Turn, news: QueueNews): Promise<boolean> {
  try {
    await getExternalWorkflowHandle(issueWorkflowId(issueId), runId).signal(queueNewsSignal, {
      ...news,
      ticket,
    });
    return true;
  } catch (error) {
    if (isCancellation(error)) throw error;
    return false;
  }
}

function show(name: QueueName, { holder, waiting }: Line): void {
  const report: QueueReport = {
    ...name,
    holder: holder?.key ?? null,
    waiting: waiting.map(({ key }) => key),
  };
  showInMemo(QUEUE_MEMO, report);
  setCurrentDetails(
    [
      `Merges into **${escapeMarkdown(name.base)}** of ${escapeMarkdown(name.repo)}.`,
      holder && `**${holder.key}** has the turn until ${new Date(holder.endsAt).toISOString()}.`,
      waiting.length > 0 && `Waiting: ${report.waiting.join(', ')}.`,
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
}
