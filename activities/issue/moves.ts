import { isDeepStrictEqual } from 'node:util';
import { log } from '@temporalio/activity';
import { sameName } from '../../config/names.ts';
import type { MoveRequest, RecordRequest } from '../../workflows/issue/activities.ts';
import type { IssueFacts } from '../../workflows/issue/facts.ts';
import { type IssueRecord, spendOf } from '../../workflows/issue/record.ts';
import { type KnownStatus, simpleStatusFor } from '../../workflows/issue/status.ts';
import { isPermanent, messageOf, permanent } from '../failures.ts';
import {
  fetchIssue,
  type IssueChange,
  type LinearIssue,
  moveAsAsked,
  moveIssue,
  recentIssue,
  saveAttachment,
} from '../linear/issues.ts';
import { ensureLabel } from '../linear/labels.ts';
import type { IssueContext, Services } from './context.ts';
import { factsOf, spanOf, spansOf } from './facts.ts';
import { readRecord, replacingRecord } from './record-codec.ts';

/** Linear has no compare-and-set, so a person's move between the read and the write is overwritten. */
export async function ensureMove(
  context: IssueContext,
  request: MoveRequest,
): Promise<{ moved: boolean; issue: IssueFacts | null }> {
  const { linear } = context;
  const { issueId, shown, from, to, record, evidence } = request;
  const planId = record.plan?.commentId ?? null;
  const planIds = planId === null ? [] : [planId];
  const issue = await readBeforeWrite(context, request, (known) => spanOf(known) === shown.span);
  if (issue === null) return { moved: false, issue: null };

  const facts = await factsOf(context, issue, planId);
  const isUnmoved =
    facts.status === shown.status && facts.span === shown.span && facts.simple?.isLabelled !== false;
  // If the record is there already, an earlier try landed and only its reply was lost.
  if (!isUnmoved || isAnothers(facts.record, record))
    return { moved: isDeepStrictEqual(facts.record, record), issue: facts };

  const { costUsd, turns } = spendOf(record);
  const at = new Date(linear.now()).toISOString();
  const move = from && { span: from.span, at, from: from.phase, to, evidence, spend: { costUsd, turns } };
  const attachment = await replacingRecord(context, issue, record, move ?? undefined);
  const change = await pictureOf(context, issue, facts, request);
  const written =
    Object.keys(change).length === 0
      ? await saveAttachment(linear, attachment, planIds)
      : await moveIssue(linear, { id: issueId, ...change, record: attachment, planIds });
  const isRestorable = facts.simple && change.stateId;
  const after = isRestorable ? await restoreCrossedMove(context, written, shown.span, planIds) : written;
  return { moved: true, issue: await factsOf(context, after, planId) };
}

export async function ensureRecord(
  context: IssueContext,
  request: RecordRequest & { takeOver: boolean },
): Promise<void> {
  const { record, takeOver } = request;
  const issue = await readBeforeWrite(context, request, () => !takeOver);
  if (issue && (takeOver || !isAnothers(readRecord(context, issue), record)))
    await saveAttachment(context.linear, await replacingRecord(context, issue, record));
}

/** What a person would change to ask for this phase. On the simple board that is Todo and the label, for any phase. */
export async function offerInput(services: Services, teamId: string, to: KnownStatus): Promise<IssueChange> {
  const { config, linear } = services;
  if (config.lifecycle.board === 'detailed') return { stateId: stateIdFor(services, teamId, to) };
  const label = await ensureLabel(linear, teamId, config.linear.labels.start);
  return { stateId: stateIdFor(services, teamId, 'readyForBuild'), addedLabelIds: [label] };
}

/**
 * The simple board saves this read where Linear has just shown the issue as the workflow knows it. It can afford to:
 * most of its writes change no status, and one that crosses a person's move is undone.
 */
async function readBeforeWrite(
  context: IssueContext,
  { issueId, record, storedSerial }: RecordRequest,
  fits: (known: LinearIssue) => boolean,
): Promise<LinearIssue | null> {
  const { config, linear } = context;
  const known = config.lifecycle.board === 'simple' ? recentIssue(linear, issueId) : null;
  const stored = known && readRecord(context, known);
  const isCurrent = stored !== 'unreadable' && (stored?.serial ?? null) === storedSerial;
  return known && isCurrent && fits(known)
    ? known
    : fetchIssue(linear, issueId, record.plan ? [record.plan.commentId] : []);
}

/** What has to change for the team's board to show the phase. */
async function pictureOf(
  context: IssueContext,
  { team, state, labels }: LinearIssue,
  facts: IssueFacts,
  { to, record }: MoveRequest,
): Promise<IssueChange> {
  const { config, directory } = context;
  const { start, blocked } = config.linear.labels;
  const idOf = (name: string): string | undefined => labels.find((label) => sameName(label.name, name))?.id;
  const isSimple = config.lifecycle.board === 'simple';
  const shownAs = isSimple ? simpleStatusFor(to) : to;
  const lacksReview = isSimple && shownAs === 'pmReview' && !directory.team(team.id)?.states.pmReview;
  const stateId = stateIdFor(context, team.id, lacksReview ? 'building' : shownAs);

  // On the simple board a status of the team's own, such as QA, is as good as In Progress.
  const isThere =
    isSimple && facts.simple ? directory.statusOf(stateId) === facts.status : stateId === state.id;

  const wanted = [...(isSimple ? [start] : []), ...(record.isFlagged ? [blocked] : [])];
  const addedLabelIds: string[] = [];
  for (const name of wanted.filter((each) => idOf(each) === undefined)) {
    try {
      addedLabelIds.push(await ensureLabel(context.linear, team.id, name));
    } catch (error) {
      // The comment says why a person is needed, so the move does not depend on this label.
      if (name === start || !isPermanent(error)) throw error;
      log.warn('Could not label the issue', { label: name, cause: messageOf(error) });
    }
  }
  const flag = (isSimple || facts.simple) && !record.isFlagged ? idOf(blocked) : undefined;
  return {
    ...(!isThere && { stateId }),
    ...(addedLabelIds.length > 0 && { addedLabelIds }),
    ...(flag && { removedLabelIds: [flag] }),
  };
}

/** The reply to a move shows whether a person closed the issue, or set it aside, just before it. */
async function restoreCrossedMove(
  { directory, linear }: IssueContext,
  issue: LinearIssue,
  fromSpan: string,
  planIds: string[],
): Promise<LinearIssue> {
  const spans = spansOf(issue);
  const crossed = spans.slice(spans.findIndex(({ id }) => id === fromSpan) + 1 || spans.length, -1).at(-1);
  if (!crossed || !['other', 'merged'].includes(directory.statusOf(crossed.stateId))) return issue;
  return moveAsAsked(linear, issue.id, { stateId: crossed.stateId }, planIds);
}

function stateIdFor({ directory }: Services, teamId: string, status: KnownStatus): string {
  const team = directory.team(teamId);
  const id = team?.states[status]?.id;
  if (id !== undefined) return id;
  throw permanent(
    `Team ${team?.key ?? teamId} has no status for \`${status}\`. Set linear.statuses.${status}.`,
  );
}

function isAnothers(stored: IssueFacts['record'], { owner }: IssueRecord): boolean {
  return stored !== null && stored !== 'unreadable' && stored.owner !== owner;
}
