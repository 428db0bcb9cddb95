import type { IssuePolicy } from '../../workflows/issue/facts.ts';
import { ISSUE_LIFECYCLE } from '../../workflows/issue/lifecycle.ts';
import { hasRole, rulesFor } from '../../workflows/issue/rules.ts';
import { isActive } from '../../workflows/issue/status.ts';
import { goesForward } from '../../workflows/lifecycle/lifecycle.ts';
import type { Fields } from '../../workflows/lifecycle/predicate.ts';
import { judgeMove } from '../../workflows/lifecycle/progress.ts';
import { NO_SPEND, type Spend, spendBySpan, sumSpend } from './spend.ts';
import type { StatusSpan } from './status-spans.ts';

export interface AuditedMove extends Verdict {
  at: string;
  from: string;
  to: string;
  role: 'pawl' | 'app' | 'person';
  /** Null for Pawl, and where Linear does not say. */
  by: string | null;
  /** As it stood at a move of Pawl's. */
  evidence: Fields | null;
  /** In the span that this move ended. */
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

type AuditPolicy = Pick<IssuePolicy, 'rules' | 'engineeringReview'>;

interface Verdict {
  verdict: 'progress' | 'motion';
  /** Why it is motion. */
  reason: string | null;
  /** The role that the move needed, if its maker is known to lack it. */
  neededRole: string | null;
}

/** Moves are judged against the issue's whole past, and counted if they fall in the period. */
export function auditSpans(
  spans: readonly StatusSpan[],
  issue: { closed: boolean; spend: Spend },
  period: Period,
  policy: AuditPolicy,
): Account {
  const spent = spendBySpan(spans, issue.spend);
  const allMoves = spans.slice(1).map((span, index): AuditedMove => {
    const before = spans[index] as StatusSpan;
    return {
      at: span.at,
      from: before.name,
      to: span.name,
      role: span.logged ? 'pawl' : span.actor?.app ? 'app' : 'person',
      by: span.logged ? null : (span.actor?.name ?? span.askedBy ?? null),
      ...judgeStep(before, span, spans[index + 2], policy),
      evidence: span.logged?.evidence ?? null,
      spend: spent[index] ?? NO_SPEND,
    };
  });
  const moves = allMoves.filter(({ at }) => at >= period.since);
  const motion = moves.filter(({ verdict }) => verdict === 'motion');
  const timed = timeSpans(spans, allMoves, issue.closed, period);
  const movesSinceNewStatus = countRevisits(spans);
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

export function sumSeconds(spans: Account['stays']): Record<string, number> {
  const sums = new Map<string, number>();
  for (const { status, seconds } of spans)
    sums.set(status, Number(((sums.get(status) ?? 0) + seconds).toFixed(3)));
  return Object.fromEntries(sums);
}

/** The clock stops when an issue is closed. */
function timeSpans(
  spans: readonly StatusSpan[],
  moves: AuditedMove[],
  closed: boolean,
  period: Period,
): Account['stays'] {
  return spans.flatMap((span, index) => {
    const exit = moves[index];
    if (exit ? exit.at < period.since : closed) return [];
    const at = span.at > period.since ? span.at : period.since;
    const seconds = Math.max(0, Date.parse(exit?.at ?? period.until) - Date.parse(at)) / 1000;
    return [{ status: span.name, at, seconds, endedBy: exit?.verdict ?? null }];
  });
}

/** A first span in Blocked or Backlog is no new ground, so it does not start the count again. */
function countRevisits(spans: readonly StatusSpan[]): number {
  const seen = new Set<string>();
  let revisits = 0;
  for (const { name, status } of spans) {
    if (seen.has(name)) revisits += 1;
    else if (isActive(status) || status === 'merged') revisits = 0;
    seen.add(name);
  }
  return revisits;
}

/**
 * Judges the move between two spans. A team's evidence rules are left out: Pawl's moves passed those of their day,
 * and nobody collected them at a person's.
 */
function judgeStep(
  before: StatusSpan,
  span: StatusSpan,
  next: StatusSpan | undefined,
  policy: AuditPolicy,
): Verdict {
  // Pawl takes up a request for a revision from wherever it is made, so it is nobody's fault.
  if (span.status === 'needsRevision' && goesForward(ISSUE_LIFECYCLE, 'needsRevision', before.status))
    return {
      verdict: 'motion',
      reason: 'it goes back for a revision',
      neededRole: lackedRole(before, span, policy),
    };
  const move = { from: before.status, to: span.status, role: span.logged ? 'pawl' : 'person' };
  const { motion, expectedRoles } = judgeMove(ISSUE_LIFECYCLE, move, fieldsAt(span, next, policy));
  const isPawls = expectedRoles?.includes('pawl') === true;
  const reason =
    isPawls && goesForward(ISSUE_LIFECYCLE, move.from, move.to)
      ? "Pawl's log has no evidence for it"
      : motion;
  return {
    verdict: reason === null ? 'progress' : 'motion',
    reason,
    neededRole: expectedRoles?.join(' or ') ?? (motion ? null : lackedRole(before, span, policy)),
  };
}

/** A person's move has no evidence of its own, but Pawl's move that acted on it has. */
function fieldsAt({ logged }: StatusSpan, next: StatusSpan | undefined, policy: AuditPolicy): Fields {
  return (
    logged?.evidence ?? { ...next?.logged?.evidence, engineering_review_waived: !policy.engineeringReview }
  );
}

function lackedRole(
  before: StatusSpan,
  { logged, actor, status }: StatusSpan,
  { rules }: AuditPolicy,
): string | null {
  if (logged || !actor) return null;
  const lacked = rulesFor(rules, before.status, status).find(({ role }) => role && !hasRole(actor, role));
  return lacked?.role?.name ?? (actor.app && status === 'readyToMerge' ? 'person' : null);
}
