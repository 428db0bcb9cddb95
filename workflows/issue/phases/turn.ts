import { CancellationScope, log } from '@temporalio/workflow';
import { isHostGone } from '../../shared/host.ts';
import { joinLedgers, type Ledger, type MeteredResult } from '../../shared/ledger.ts';
import type { TurnOrder, WorkspaceActivities } from '../activities.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { sessionOf } from '../session/memory.ts';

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
export async function takeTurn<T extends MeteredResult>(
  issue: Issue,
  { key, thread, resume, summary, urgent }: Turn,
  run: (host: WorkspaceActivities, order: TurnOrder) => Promise<T>,
): Promise<T> {
  const { labels, planCommentId, span } = issue.facts;
  const order = {
    site: issue.site,
    key,
    thread,
    resume,
    labels,
    planCommentId,
    span,
    sessionId: sessionOf(issue.observer.memory)?.id ?? null,
    pullRequest: issue.record.pullRequest,
    ledger: issue.record.ledger,
  };
  try {
    const turn = await issue.atSite('agents', summary, (host) => run(host, order), { urgent });
    noteLedger(issue, turn.ledger);
    return turn;
  } catch (error) {
    if (!isHostGone(error)) await CancellationScope.nonCancellable(() => noteUnfinishedTurn(issue));
    throw error;
  }
}

export function requireReply({ outcome, summary, cap }: MeteredResult): void {
  if (outcome === 'replied') return;
  if (cap !== null) throw new NeedsPerson({ reason: 'over_budget', cap });
  const reasons = { blocked: 'agent_asks', timed_out: 'agent_timed_out', stalled: 'agent_stalled' } as const;
  const isNamed = outcome === 'blocked' || outcome === 'timed_out' || outcome === 'stalled';
  throw new NeedsPerson({ reason: isNamed ? reasons[outcome] : 'agent_failed', detail: summary });
}

function noteLedger(issue: Issue, fromHost: Ledger): void {
  issue.note({ ledger: joinLedgers(issue.record.ledger, fromHost) });
}

/** A stop must not wait long for a host that is away. Its copy of the ledger counts at its next turn in any case. */
async function noteUnfinishedTurn(issue: Issue): Promise<void> {
  try {
    if (issue.record.host === null) return;
    const briefly = { patienceMs: issue.facts.policy.waits.heartbeat };
    noteLedger(issue, await issue.atSite('quick', 'Read the spend', (host) => host.readLedger(), briefly));
  } catch {
    log.warn('Could not read what the unfinished turn has spent');
  }
}
