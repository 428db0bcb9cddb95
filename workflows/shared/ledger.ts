import { totalUsage, type TurnResult, type Usage } from './agent-turn.ts';

/** What a budget caps, by the names that config has for them. */
export const MEASURES = ['usd', 'tokens', 'turns', 'automaticRevisions', 'time'] as const;
export type Measure = (typeof MEASURES)[number];

/** `time` is in milliseconds. */
export type Amounts = Record<Measure, number>;

export type ThreadSpend = Omit<Usage, 'turns'>;

/** All that one issue or run has used. */
export interface Ledger {
  /** A thread reports its total, so a report that comes twice counts once. */
  threads: Record<string, ThreadSpend>;
  turns: number;
  automaticRevisions: number;
  /** How long an agent or a command was running. */
  time: number;
  /** What had been used when a person last granted more. The budget counts from there. */
  grantedAt: Amounts;
}

/** A cap that was reached. */
export interface Cap {
  measure: Measure;
  limit: number;
}

export interface MeteredResult extends TurnResult {
  ledger: Ledger;
  /** Only with `over_budget`. */
  cap: Cap | null;
}

export function emptyLedger(): Ledger {
  return { threads: {}, turns: 0, automaticRevisions: 0, time: 0, grantedAt: amounts(() => 0) };
}

/** For showing: one thread's unknown cost makes the total unknown. */
export function usageOf({ threads, turns }: Ledger): Usage {
  return { ...totalUsage(Object.values(threads).map((spend) => ({ ...spend, turns: 0 }))), turns };
}

/** For capping: what is known counts, whatever else is not. */
export function usedOf({ threads, turns, automaticRevisions, time }: Ledger): Amounts {
  const sum = (part: (spend: ThreadSpend) => number): number =>
    Object.values(threads).reduce((total, spend) => total + part(spend), 0);
  return { usd: sum(({ costUsd }) => costUsd ?? 0), tokens: sum(tokensOf), turns, automaticRevisions, time };
}

export function leftOf(ledger: Ledger, budget: Amounts): Amounts {
  const used = usedOf(ledger);
  return amounts((measure) => ledger.grantedAt[measure] + budget[measure] - used[measure]);
}

/** The first of these measures that has nothing left. */
export function capReached(ledger: Ledger, budget: Amounts, measures: readonly Measure[]): Cap | null {
  const left = leftOf(ledger, budget);
  const measure = measures.find((candidate) => left[candidate] <= 0);
  return measure === undefined ? null : { measure, limit: budget[measure] };
}

/** A whole budget again. What was spent stays on the books. */
export function grantMore(ledger: Ledger): Ledger {
  return { ...ledger, grantedAt: usedOf(ledger) };
}

export function withSpend(ledger: Ledger, thread: string, spend: ThreadSpend): Ledger {
  const known = ledger.threads[thread];
  if (known && tokensOf(known) > tokensOf(spend)) return ledger;
  return { ...ledger, threads: { ...ledger.threads, [thread]: spend } };
}

/** Joins two copies of one ledger, each of which may have missed something. The second settles a tie. */
export function joinLedgers(first: Ledger, second: Ledger): Ledger {
  const { threads } = Object.entries(second.threads).reduce(
    (ledger, [thread, spend]) => withSpend(ledger, thread, spend),
    first,
  );
  return {
    threads,
    turns: Math.max(first.turns, second.turns),
    automaticRevisions: Math.max(first.automaticRevisions, second.automaticRevisions),
    time: Math.max(first.time, second.time),
    grantedAt: amounts((measure) => Math.max(first.grantedAt[measure], second.grantedAt[measure])),
  };
}

export function tokensOf({ inputTokens, outputTokens }: ThreadSpend): number {
  return (inputTokens ?? 0) + (outputTokens ?? 0);
}

function amounts(of: (measure: Measure) => number): Amounts {
  return Object.fromEntries(MEASURES.map((measure) => [measure, of(measure)])) as Amounts;
}
