import type { Allowance } from '../../workflows/shared/agent-turn.ts';
import { tokensOf } from '../../workflows/shared/ledger.ts';
import type { Spend } from './provider.ts';
import type { Happening } from './transcript.ts';

/** A program that is still loading is silent too. */
const START_UP_MS = 60_000;

export type Stop = { outcome: 'timed_out' | 'stalled'; afterMs: number } | { outcome: 'over_budget' };

/** Holds one try to its deadline, its stall limit and its allowance. */
export interface Limits {
  /** Aborts at the first limit that is reached. */
  signal: AbortSignal;
  reached(): Stop | null;
  alive(): void;
  saw(happening: Happening): void;
  spent(spend: Spend): void;
  close(): void;
}

/** What is unknown cannot be held to a cap. */
export function isSpent({ costUsd = Infinity, tokens = Infinity }: Allowance, spend: Spend): boolean {
  return (spend.costUsd ?? 0) >= costUsd || tokensOf(spend) >= tokens;
}

export function watchLimits(limits: { timeoutMs: number; stallMs: number; allowance: Allowance }): Limits {
  const { timeoutMs, stallMs, allowance } = limits;
  const controller = new AbortController();
  let reached: Stop | null = null;
  const stop = (why: Stop): void => {
    reached ??= why;
    controller.abort();
  };
  const after = (afterMs: number, outcome: 'timed_out' | 'stalled'): NodeJS.Timeout =>
    setTimeout(() => stop({ outcome, afterMs }), afterMs);

  const deadline = after(timeoutMs, 'timed_out');
  let silence = after(Math.max(stallMs, START_UP_MS), 'stalled');
  let state: 'starting' | 'working' | 'closed' = 'starting';
  let openCalls = 0;

  function alive(): void {
    if (state !== 'working') return;
    clearTimeout(silence);
    if (openCalls === 0) silence = after(stallMs, 'stalled');
  }

  return {
    signal: controller.signal,
    reached: () => reached,
    alive,
    saw({ type }) {
      if (state === 'starting') state = 'working';
      if (type === 'tool_call') openCalls += 1;
      if (type === 'tool_result') openCalls = Math.max(0, openCalls - 1);
      alive();
    },
    spent(spend) {
      if (isSpent(allowance, spend)) stop({ outcome: 'over_budget' });
    },
    close() {
      state = 'closed';
      clearTimeout(deadline);
      clearTimeout(silence);
    },
  };
}
