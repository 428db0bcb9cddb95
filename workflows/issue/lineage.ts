import { LOSS_REASONS, type TurnResult } from '../shared/agent-turn.ts';

export const REPLACEMENT_REASONS = [...LOSS_REASONS, 'legacy_missing_lineage'] as const;
type ReplacementReason = (typeof REPLACEMENT_REASONS)[number];

export const THREAD_ACTIONS = ['created', 'resumed', 'replaced'] as const;

/** The one thread that builds, revises and repairs an issue. */
export interface Builder {
  /** Rises each time a lost thread is replaced. */
  generation: number;
  /** The provider's own id for the thread. Null until it has had a turn. */
  agentId: string | null;
  provider: string | null;
  model: string | null;
  /** What its last turn did to the thread. */
  action: (typeof THREAD_ACTIONS)[number] | null;
  originRunId: string | null;
  lastRunId: string | null;
  lastTurnKey: string | null;
  replaces: { agentId: string | null; reason: ReplacementReason } | null;
}

export const NO_BUILDER: Builder = {
  generation: 1,
  agentId: null,
  provider: null,
  model: null,
  action: null,
  originRunId: null,
  lastRunId: null,
  lastTurnKey: null,
  replaces: null,
};

export function replacementFor({ generation, agentId }: Builder, reason: ReplacementReason): Builder {
  return { ...NO_BUILDER, generation: generation + 1, replaces: { agentId, reason } };
}

export function afterTurn(builder: Builder, key: string, turn: TurnResult): Builder {
  // With no id, the turn never reached a thread. With the same key, it was only replayed.
  if (turn.agentId === undefined || turn.outcome === 'thread_lost' || builder.lastTurnKey === key)
    return builder;
  const runId = turn.runId ?? null;
  return {
    ...builder,
    agentId: turn.agentId,
    provider: turn.provider,
    model: turn.model ?? builder.model,
    action: builder.agentId !== null ? 'resumed' : builder.replaces ? 'replaced' : 'created',
    originRunId: builder.originRunId ?? runId,
    lastRunId: runId,
    lastTurnKey: key,
  };
}
