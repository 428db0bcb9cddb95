import { isActive } from '../../workflows/issue/status.ts';
import type { Fields } from '../../workflows/lifecycle/predicate.ts';
import { NO_SPEND, type Spend, spendByStay, sumSpend } from './spend.ts';
import type { Stay } from './stays.ts';
import { type AuditPolicy, judgeStep, type Verdict } from './verdict.ts';

export interface AuditedMove extends Verdict {
  at: string;
  from: string;
  to: string;
  role: 'pawl' | 'app' | 'person';
  /** Null for Pawl, and where Linear does not say. */
  by: string | null;
  /** As it stood at a move of Pawl's. */
  evidence: Fields | null;
  /** In the stay that this move ended. */
  spend: Spend;
}

export interface Account {
  progress: number;
  motion: number;
  /** It is open, and its last moves all went where it had been before. */
  circling: boolean;
  movesSinceNewStatus: number;
  spend: Spend;
  spendWithoutProgress: Spend;
  secondsInStatus: Record<string, number>;
  stays: { status: string; at: string; seconds: number; endedBy: Verdict['verdict'] | null }[];
  moves: AuditedMove[];
}

export interface Period {
  since: string;
  until: string;
}

/** A retry from Blocked takes two moves to get back to work. One more, and it has come full circle. */
const CIRCLE = 3;

/** Moves are judged against the issue's whole past, and counted if they fall in the period. */
export function auditStays(
  stays: readonly Stay[],
  issue: { closed: boolean; spend: Spend },
  period: Period,
  policy: AuditPolicy,
): Account {
  const spent = spendByStay(stays, issue.spend);
  const allMoves = stays.slice(1).map((stay, index): AuditedMove => {
    const before = stays[index] as Stay;
    return {
      at: stay.at,
      from: before.name,
      to: stay.name,
      role: stay.logged ? 'pawl' : stay.actor?.app ? 'app' : 'person',
      by: stay.logged ? null : (stay.actor?.name ?? null),
      ...judgeStep(before, stay, stays[index + 2], policy),
      evidence: stay.logged?.evidence ?? null,
      spend: spent[index] ?? NO_SPEND,
    };
  });
  const moves = allMoves.filter(({ at }) => at >= period.since);
  const motion = moves.filter(({ verdict }) => verdict === 'motion');
  const timed = timeStays(stays, allMoves, issue.closed, period);
  const movesSinceNewStatus = countRevisits(stays);
  return {
    progress: moves.length - motion.length,
    motion: motion.length,
    circling: !issue.closed && movesSinceNewStatus >= CIRCLE,
    movesSinceNewStatus,
    spend: sumSpend([...moves.map(({ spend }) => spend), spent.at(-1) ?? NO_SPEND]),
    spendWithoutProgress: sumSpend(motion.map(({ spend }) => spend)),
    secondsInStatus: sumSeconds(timed),
    stays: timed,
    moves,
  };
}

export function sumSeconds(stays: Account['stays']): Record<string, number> {
  const sums = new Map<string, number>();
  for (const { status, seconds } of stays)
    sums.set(status, Number(((sums.get(status) ?? 0) + seconds).toFixed(3)));
  return Object.fromEntries(sums);
}

/** The clock stops when an issue is closed. */
function timeStays(
  stays: readonly Stay[],
  moves: AuditedMove[],
  closed: boolean,
  period: Period,
): Account['stays'] {
  return stays.flatMap((stay, index) => {
    const exit = moves[index];
    if (exit ? exit.at < period.since : closed) return [];
    const at = stay.at > period.since ? stay.at : period.since;
    const seconds = Math.max(0, Date.parse(exit?.at ?? period.until) - Date.parse(at)) / 1000;
    return [{ status: stay.name, at, seconds, endedBy: exit?.verdict ?? null }];
  });
}

/** A first stay in Blocked or Backlog is no new ground, so it does not start the count again. */
function countRevisits(stays: readonly Stay[]): number {
  const seen = new Set<string>();
  let revisits = 0;
  for (const { name, status } of stays) {
    if (seen.has(name)) revisits += 1;
    else if (isActive(status) || status === 'merged') revisits = 0;
    seen.add(name);
  }
  return revisits;
}
