import { z } from 'zod';
import type { Builder } from '../../workflows/issue/lineage.ts';
import type { IssueRecord } from '../../workflows/issue/record.ts';
import { type AttachmentInput, type LinearIssue, type ListedIssue, ownAttachment } from '../linear/issues.ts';
import { RECORD_URL_SUFFIX } from '../linear/operations.ts';
import { encodeMoveLog, type LoggedMove } from './move-log.ts';
import { anyRecord, recordSchema } from './record-schema.ts';

export function readRecord(issue: Pick<ListedIssue, 'id' | 'records'>): IssueRecord | 'unreadable' | null {
  const stored = ownAttachment(issue)?.metadata.pawl_record;
  if (stored === undefined) return null;
  try {
    return anyRecord.parse(JSON.parse(z.string().parse(stored)));
  } catch {
    return 'unreadable';
  }
}

/** Metadata holds only strings and numbers, and may be merged or replaced, so the record is one key, written whole. */
export function recordAttachment(
  issue: Pick<LinearIssue, 'id' | 'url' | 'records'>,
  record: IssueRecord,
  move?: LoggedMove,
): AttachmentInput {
  const work = record.pullRequest ? `${record.repo}#${record.pullRequest.number}` : record.repo;
  return {
    issueId: issue.id,
    // Linear upserts on the URL, and an issue's own URL changes with its title and team.
    url: ownAttachment(issue)?.url ?? `${issue.url}${RECORD_URL_SUFFIX}`,
    title: 'Pawl',
    subtitle: [work, `attempt ${record.attempt}`].filter(Boolean).join(', '),
    metadata: {
      ...lineageFields(record.builder),
      pawl_issue: issue.id,
      pawl_record: JSON.stringify(recordSchema.parse(record)),
      pawl_moves: encodeMoveLog(issue, move),
    },
  };
}

/** The lineage as plain metadata keys, under the names that other tools know it by. */
function lineageFields(builder: Builder): Record<string, string | number> {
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
