import type { TurnResult } from '../../shared/agent-turn.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

export function noteSpend(issue: Issue, thread: string, turn: TurnResult): void {
  if (turn.outcome !== 'thread_lost')
    issue.note({ spend: { ...issue.record.spend, [thread]: turn.threadUsage } });
}

export function requireReply({ outcome, summary }: TurnResult): void {
  if (outcome === 'replied') return;
  if (outcome === 'blocked') throw new NeedsPerson({ reason: 'agent_asks', detail: summary });
  throw new NeedsPerson({
    reason: outcome === 'timed_out' ? 'agent_timed_out' : 'agent_failed',
    detail: summary,
  });
}
