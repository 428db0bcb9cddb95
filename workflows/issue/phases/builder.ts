import type { Briefing, BuilderTask, IssueTurn } from '../activities.ts';
import { withBuildAt } from '../feedback.ts';
import type { Issue } from '../issue.ts';
import { afterTurn, replacementFor } from '../lineage.ts';
import { requireReply, takeTurn } from './turn.ts';

export interface BuilderTurn extends Partial<Briefing> {
  key: string;
  summary: string;
  task: BuilderTask;
  urgent?: boolean;
}

export interface Account {
  /** The start of the reply. */
  summary: string;
  /** Where the host's journal has the whole of it. */
  turnKey: string;
}

/** One turn of the issue's Builder. Every prompt is a whole brief, so a replacement can take any of them. */
export async function askBuilder(issue: Issue, request: BuilderTurn): Promise<Account> {
  let turn = await runTurn(issue, request);
  if (turn.outcome === 'thread_lost') {
    issue.note({ builder: replacementFor(issue.record.builder, turn.lossReason ?? 'agent_not_found') });
    await issue.save();
    turn = await runTurn(issue, request);
  }
  requireReply(turn);
  // A turn that mends a fault may overlook a new comment, so that one stays feedback.
  if (request.task.kind === 'build' && !request.fault)
    issue.note({ handled: withBuildAt(issue.record.handled, turn.briefedAt) });
  return { summary: turn.summary, turnKey: turn.key };
}

async function runTurn(issue: Issue, request: BuilderTurn): Promise<IssueTurn & { key: string }> {
  const { task, fault = null, hasWork = true } = request;
  const { builder } = issue.record;
  const thread = `builder-${builder.generation}`;
  const key = `${request.key}:${thread}`;
  const turn = await takeTurn(
    issue,
    { ...request, key, thread, resume: builder.agentId !== null },
    (host, order) => host.runBuilder({ ...order, task, fault, hasWork, builder }),
  );
  issue.note({ builder: afterTurn(builder, key, turn) });
  return { ...turn, key };
}
