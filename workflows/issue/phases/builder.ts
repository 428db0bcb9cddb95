import type { TurnResult } from '../../shared/agent-turn.ts';
import type { Fault } from '../blocker.ts';
import type { Issue } from '../issue.ts';
import { noteSpend, requireReply } from './turn.ts';

export interface Briefing {
  /** What was wrong with the last turn's work. */
  fault: Fault | null;
  /** The branch holds work from before. */
  hasWork: boolean;
}

/** One turn of the issue's Builder, which returns its account. Every prompt is a whole brief, so a replacement can take it. */
export async function askBuilder(issue: Issue, briefing: Briefing): Promise<string> {
  let turn = await runTurn(issue, briefing);
  if (turn.outcome === 'thread_lost') {
    const generation = issue.record.builder.generation + 1;
    issue.note({ builder: { generation, started: false, provider: null, model: null } });
    turn = await runTurn(issue, briefing);
  }
  requireReply(turn);
  return turn.summary;
}

async function runTurn(issue: Issue, briefing: Briefing): Promise<TurnResult> {
  const { builder, fixes } = issue.record;
  const thread = `builder-${builder.generation}`;
  const order = {
    ...briefing,
    site: issue.site,
    key: issue.key('build', fixes, thread),
    thread,
    resume: builder.started,
    planCommentId: issue.facts.planCommentId,
  };
  const summary = fixes === 0 ? 'The Builder works' : `The Builder mends its work (fix ${fixes})`;
  const turn = await issue.atSite('agents', summary, (host) => host.runBuilder(order));
  noteSpend(issue, thread, turn);
  if (turn.outcome === 'replied' || turn.outcome === 'blocked') {
    issue.note({ builder: { ...builder, started: true, provider: turn.provider, model: turn.model } });
  }
  return turn;
}
