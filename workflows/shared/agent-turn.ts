export interface Usage {
  /** Null where the provider does not say: an unknown cost is not a cost of 0. */
  costUsd: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  turns: number;
}

/** How one turn of an agent ended. The whole reply stays in the host's journal, under the turn's key. */
export interface TurnResult {
  /**
   * - `blocked`: the reply starts with `BLOCKED:` and asks for a person.
   * - `failed`: sending the same turn again would not help.
   * - `thread_lost`: a thread that should exist is definitely gone, and nothing was sent.
   */
  outcome: 'replied' | 'blocked' | 'failed' | 'timed_out' | 'thread_lost';
  /** The start of the reply (without `BLOCKED:`), or why the turn failed. Redacted, at most 4,000 characters. */
  summary: string;
  provider: string;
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
  return {
    costUsd: sum('costUsd'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    turns: parts.reduce((total, part) => total + part.turns, 0),
  };
}
