import { isDeepStrictEqual } from 'node:util';
import type { MoveRequest } from '../../workflows/issue/activities.ts';
import type { IssueFacts } from '../../workflows/issue/facts.ts';
import { type IssueRecord, spendOf } from '../../workflows/issue/record.ts';
import type { KnownStatus } from '../../workflows/issue/status.ts';
import { permanent } from '../failures.ts';
import { fetchIssue, type LinearIssue, moveIssue, saveAttachment } from '../linear/issues.ts';
import type { IssueContext } from './context.ts';
import { factsOf, spanOf } from './facts.ts';
import { readRecord, recordAttachment } from './record-codec.ts';

/** Linear has no compare-and-set, so a person's move between this read and the write is overwritten. */
export async function ensureMove(
  context: IssueContext,
  { issueId, from, to, record, evidence }: MoveRequest,
): Promise<{ moved: boolean; issue: IssueFacts | null }> {
  const { linear } = context;
  const planId = record.plan?.commentId ?? null;
  const planIds = planId === null ? [] : [planId];
  const issue = await fetchIssue(linear, issueId, planIds);
  if (issue === null) return { moved: false, issue: null };

  const facts = await factsOf(context, issue, planId);
  const isUnmoved = facts.status === from.status && spanOf(issue) === from.span;
  // If the record is there already, an earlier try landed and only its reply was lost.
  if (!isUnmoved || isAnothers(issue, record))
    return { moved: isDeepStrictEqual(facts.record, record), issue: facts };

  const stateId = stateIdFor(context, issue, to);
  const { costUsd, turns } = spendOf(record);
  const at = new Date(linear.now()).toISOString();
  const move = { span: from.span, at, from: from.status, to, evidence, spend: { costUsd, turns } };
  const moved = await moveIssue(linear, {
    id: issueId,
    stateId,
    record: recordAttachment(issue, record, move),
    planIds,
  });
  return { moved: true, issue: await factsOf(context, moved, planId) };
}

export async function ensureRecord(
  { linear }: IssueContext,
  { issueId, record, takeOver }: { issueId: string; record: IssueRecord; takeOver: boolean },
): Promise<void> {
  const issue = await fetchIssue(linear, issueId);
  if (issue && (takeOver || !isAnothers(issue, record)))
    await saveAttachment(linear, recordAttachment(issue, record));
}

export function stateIdFor({ directory }: IssueContext, { team }: LinearIssue, status: KnownStatus): string {
  const id = directory.team(team.id)?.states[status]?.id;
  if (id !== undefined) return id;
  throw permanent(`Team ${team.key} has no status for \`${status}\`. Set linear.statuses.${status}.`);
}

function isAnothers(issue: LinearIssue, { owner }: IssueRecord): boolean {
  const stored = readRecord(issue);
  return stored !== null && stored !== 'unreadable' && stored.owner !== owner;
}
