import type { Builder } from '../../workflows/issue/lineage.ts';

/** The lineage as plain metadata keys, under the names that other tools know it by. */
export function lineageFields(builder: Builder): Record<string, string | number> {
  const isCursor = builder.provider === 'cursor';
  const fields = {
    builder_agent_id: builder.agentId,
    builder_thread_generation:
      builder.agentId === null && builder.replaces === null ? null : builder.generation,
    builder_thread_action: builder.action,
    builder_origin_run_id: builder.originRunId,
    builder_thread_idempotency_key: builder.lastTurnKey,
    previous_builder_agent_id: builder.replaces?.agentId ?? null,
    builder_thread_replacement_reason: builder.replaces?.reason ?? null,
    cursor_agent_id: isCursor ? builder.agentId : null,
    cursor_run_id: isCursor ? builder.lastRunId : null,
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([key, value]) => (value === null ? [] : [[key, value]])),
  );
}
