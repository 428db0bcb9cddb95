import type { TurnResult } from '../../shared/agent-turn.ts';
import type { TurnOrder, WorkspaceActivities } from '../activities.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

export interface Turn {
  key: string;
  /** Names the thread within the issue. */
  thread: string;
  /** The thread must exist already. */
  resume: boolean;
  summary: string;
  /** Goes ahead of all other agent work. */
  urgent?: boolean;
}

/** Every agent turn of an issue passes through here. */
export async function takeTurn<T extends TurnResult>(
  issue: Issue,
  { key, thread, resume, summary, urgent }: Turn,
  run: (host: WorkspaceActivities, order: TurnOrder) => Promise<T>,
): Promise<T> {
  const { labels, planCommentId } = issue.facts;
  const order = {
    site: issue.site,
    key,
    thread,
    resume,
    labels,
    planCommentId,
    pullRequest: issue.record.pullRequest,
  };
  const turn = await issue.atSite('agents', summary, (host) => run(host, order), { urgent });
  if (turn.outcome !== 'thread_lost')
    issue.note({ spend: { ...issue.record.spend, [thread]: turn.threadUsage } });
  return turn;
}

export function requireReply({ outcome, summary }: TurnResult): void {
  if (outcome === 'replied') return;
  const reasons = { blocked: 'agent_asks', timed_out: 'agent_timed_out', stalled: 'agent_stalled' } as const;
  const isNamed = outcome === 'blocked' || outcome === 'timed_out' || outcome === 'stalled';
  throw new NeedsPerson({ reason: isNamed ? reasons[outcome] : 'agent_failed', detail: summary });
}
