export interface Usage {
  /** Null where the provider does not say: an unknown cost is not a cost of 0. */
  costUsd: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  turns: number;
  /** A model whose price is not known. Its part of the cost is a high guess. */
  unpriced?: string;
}

/** A cap on a thread's whole usage. `tokens` counts input and output together. */
export interface Allowance {
  costUsd?: number;
  tokens?: number;
}

export const TURN_OUTCOMES = [
  'replied',
  'blocked',
  'failed',
  'timed_out',
  'stalled',
  'over_budget',
  'thread_lost',
] as const;

export const LOSS_REASONS = ['agent_not_found', 'agent_deleted', 'agent_inaccessible'] as const;
export type LossReason = (typeof LOSS_REASONS)[number];

/** How one turn of an agent ended. The whole reply stays in the host's journal, under the turn's key. */
export interface TurnResult {
  /**
   * - `blocked`: a line of the reply starts with `BLOCKED:` and asks for a person.
   * - `failed`: sending the same turn again would not help.
   * - `timed_out`, `stalled`, `over_budget`: Pawl stopped the agent. Its edits are kept, and its thread can go on.
   * - `thread_lost`: a thread that should exist is definitely gone, and nothing was sent.
   */
  outcome: (typeof TURN_OUTCOMES)[number];
  /** Only with `thread_lost`. */
  lossReason?: LossReason;
  /** The start of the reply, what follows `BLOCKED:`, or why the turn failed. Redacted, at most 4,000 characters. */
  summary: string;
  /** The end of what the agent said, without its question. Redacted, at most 1,000 characters. */
  lastWords?: string;
  /** The finding, where a line of the reply starts with `ANSWER:`. */
  answer?: string;
  provider: string;
  /** The provider's own id for the thread. Absent until it has one. */
  agentId?: string;
  /** The provider's own id for this turn, or the turn's key where it has none. Absent if nothing was sent. */
  runId?: string;
  /** The model that answered, which is not always the one asked for. Null where the provider does not say. */
  model: string | null;
  /** The whole thread's usage so far, interrupted turns included, so that storing it twice counts it once. */
  threadUsage: Usage;
}

export function totalUsage(parts: readonly Usage[]): Usage {
  const sum = (field: 'costUsd' | 'inputTokens' | 'outputTokens'): number | null =>
    parts.reduce<number | null>((total, part) => {
      const value = part[field];
      return total === null || value === null ? null : total + value;
    }, 0);
  const unpriced = parts.find((part) => part.unpriced !== undefined)?.unpriced;
  return {
    ...(unpriced !== undefined && { unpriced }),
    costUsd: sum('costUsd'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    turns: parts.reduce((total, part) => total + part.turns, 0),
  };
}
