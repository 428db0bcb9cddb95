import { log } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { type Hint, issueWorkflowId } from '../../workflows/issue/messages.ts';
import {
  isActive,
  isEntry,
  isReview,
  KNOWN_STATUSES,
  type KnownStatus,
} from '../../workflows/issue/status.ts';
import type { HeldIssue, LinearSweep } from '../../workflows/reconcile/activities.ts';
import { isPermanent, messageOf } from '../failures.ts';
import type { IssueContext, Services } from '../issue/context.ts';
import { spansOf } from '../issue/facts.ts';
import { mayBeInherited } from '../issue/legacy.ts';
import { post } from '../issue/post.ts';
import { readRecord } from '../issue/record-codec.ts';
import { isInScope } from '../issue/scope.ts';
import { ensureRunning, tell, wake } from '../issue/wake.ts';
import { readyBeforeComment } from '../issue/wording/comments.ts';
import { isOwnComment } from '../linear/comments.ts';
import type { Team } from '../linear/directory.ts';
import {
  type ActiveIssue,
  fetchIssue,
  listChangedIssues,
  type ListedIssue,
  listIssuesIn,
  listRecordedIssues,
  openBlockersOf,
} from '../linear/issues.ts';
import { ensureActivity, listAsked } from '../linear/sessions.ts';
import { NO_ISSUE } from '../session/wording.ts';
import type { Told } from './told.ts';

/** Issues in review are left out: they are many, and a change to one shows in the list of changes. So are all on the simple board but Todo. */
const BUSY_STATUSES = KNOWN_STATUSES.filter((status) => isActive(status) && !isReview(status));

/** How far the first pass looks back. An ask that has its answer is not acted on again. */
const FIRST_LOOK_MS = 60 * 60_000;
/** On the simple board an issue in Done may still await its approval, or production. The first pass looks this far back for those. */
const DONE_LOOK_MS = 30 * 24 * 60 * 60_000;

export async function sweepLinear(
  context: IssueContext,
  client: Client,
  told: Told,
  last: LinearSweep,
): Promise<LinearSweep> {
  const { linear, directory, config } = context;
  const cursor = new Date(linear.now()).toISOString();
  const { board } = config.lifecycle;
  // On another board, other issues are ready.
  const known = board === (last.board ?? 'detailed') ? last.teams : [];
  const newTeams = directory.teams.filter(({ key }) => !known.includes(key));

  const busy = await listOffered(context, board === 'simple' ? [] : BUSY_STATUSES);
  const since = last.cursor && new Date(Date.parse(last.cursor) - config.waits.overlap).toISOString();
  const { issues: changed, comments } = since
    ? await listChangedIssues(linear, idsOf(directory.teams), since)
    : { issues: [], comments: [] };
  // After Temporal's database was lost, this brings back a workflow for each issue that was waiting.
  const recorded =
    newTeams.length > 0
      ? await listRecordedIssues(linear, idsOf(newTeams), board === 'simple' ? DONE_LOOK_MS : 0)
      : [];

  const held: HeldIssue[] = [];
  for (const issue of busy) {
    const isOffered =
      isEntry(directory.statusOf(issue.state.id)) &&
      readRecord(context, issue) === null &&
      isInScope(context, issue);
    const holds = isOffered && (await isHeld(context, issue, last.held, newTeams));
    if (holds) held.push({ id: issue.id, key: issue.identifier, updatedAt: issue.updatedAt });
    if (holds && idsOf(newTeams).includes(issue.team.id)) await sayHeld(context, issue);
    const openBlockers = (await openBlockersOf(linear, issue)).length;
    const hint: Hint = { about: 'issue', updatedAt: issue.updatedAt, openBlockers };
    if (
      readRecord(context, issue) === null &&
      mayBeInherited(context, directory.statusOf(issue.state.id)) &&
      isInScope(context, issue)
    ) {
      // Once for each change: its workflow ends at once if the issue is nobody's but a person's.
      await told.once(issue.id, hint, () => wake(client, { id: issue.id, key: issue.identifier }, hint));
    }
    await notify(client, told, issue, hint, isOurs(context, issue) || (isOffered && !holds));
  }
  const seen = new Set(busy.map(({ id, updatedAt }) => `${id} ${updatedAt}`));
  for (const issue of changed.filter(({ id, updatedAt }) => !seen.has(`${id} ${updatedAt}`))) {
    const mayStart = isOurs(context, issue) && isActive(directory.statusOf(issue.state.id));
    await notify(client, told, issue, { about: 'issue', updatedAt: issue.updatedAt }, mayStart);
  }
  for (const { id, parent, updatedAt } of changed) {
    const hint: Hint = { about: 'child', updatedAt };
    if (parent)
      await told.once(`parent of ${id}`, hint, () => tell(client, issueWorkflowId(parent.id), hint));
  }
  for (const issue of recorded.filter((candidate) => isOurs(context, candidate))) {
    const name = { id: issue.id, key: issue.identifier };
    const record = readRecord(context, issue);
    const isDrawn = record !== 'unreadable' && record?.board === board;
    const isUnfinished = isDrawn && record.pullRequest !== null && record.phase !== 'merged';
    if (board === 'simple' && directory.statusOf(issue.state.id) === 'merged' && !isUnfinished) continue;
    await (isDrawn ? ensureRunning(client, name) : wake(client, name, { about: 'anything' }));
  }
  const latest = comments
    .filter(({ id }) => !isOwnComment(id))
    .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  for (const [id, at] of new Map(latest.map(({ issueId, createdAt }) => [issueId ?? '', createdAt]))) {
    const hint: Hint = { about: 'feedback', at };
    await told.once(`comments ${id}`, hint, () => tell(client, issueWorkflowId(id), hint));
  }
  await sweepSessions(context, client, told, since);
  return { cursor, board, teams: directory.teams.map(({ key }) => key), held };
}

/** The issues that are handed to Pawl and wait to begin, and those in the other statuses named. */
export function listOffered(
  { config, directory, linear }: Services,
  others: readonly KnownStatus[] = [],
): Promise<ActiveIssue[]> {
  const statuses = KNOWN_STATUSES.filter((status) => isEntry(status) || others.includes(status));
  const stateIds = directory.teams.flatMap(({ states }) =>
    statuses.flatMap((status) => states[status]?.id ?? []),
  );
  const label = config.lifecycle.board === 'simple' ? config.linear.labels.start : undefined;
  return listIssuesIn(linear, stateIds, config.linear.only.labels.length > 0, label);
}

async function notify(
  client: Client,
  told: Told,
  issue: ListedIssue,
  hint: Hint,
  mayStart: boolean,
): Promise<void> {
  const name = { id: issue.id, key: issue.identifier };
  const wasTold = await told.once(issue.id, hint, () =>
    mayStart ? wake(client, name, hint) : tell(client, issueWorkflowId(issue.id), hint),
  );
  if (wasTold && mayStart) await ensureRunning(client, name);
}

/** An issue that was ready before Pawl first saw its team stays held until it enters a ready status anew. */
async function isHeld(
  { linear }: IssueContext,
  issue: ActiveIssue,
  held: HeldIssue[],
  newTeams: Team[],
): Promise<boolean> {
  if (idsOf(newTeams).includes(issue.team.id)) return true;
  const earlier = held.find(({ id }) => id === issue.id);
  if (!earlier || earlier.updatedAt === issue.updatedAt) return earlier !== undefined;
  const now = await fetchIssue(linear, issue.id);
  return now === null || spansOf(now).every(({ startedAt }) => startedAt <= earlier.updatedAt);
}

async function sayHeld(context: IssueContext, { id, identifier: key }: ActiveIssue): Promise<void> {
  try {
    await post(context, { issue: { id, key }, key: `${id}:ready_before` }, (audience) =>
      readyBeforeComment(key, audience),
    );
  } catch (error) {
    // One issue that takes no comment must not stop the polling of all.
    if (!isPermanent(error)) throw error;
    log.warn('Could not say why an issue is not started', { issue: key, cause: messageOf(error) });
  }
}

function isOurs(context: IssueContext, issue: ListedIssue): boolean {
  const record = readRecord(context, issue);
  return record !== 'unreadable' && record?.owner === context.installation;
}

function idsOf(teams: readonly Team[]): string[] {
  return teams.map(({ id }) => id);
}

/** Finds the delegations, mentions and prompts whose webhooks did not come. Only an app has any. */
async function sweepSessions(
  { linear }: Services,
  client: Client,
  told: Told,
  since: string | null,
): Promise<void> {
  if (linear.identity !== 'app') return;
  const start = since ?? new Date(linear.now() - FIRST_LOOK_MS).toISOString();
  try {
    for (const { askId, session } of await listAsked(linear, start)) {
      const { id: sessionId, issue } = session;
      const hint: Hint = { about: 'session', sessionId, askId };
      await told.once(askId, hint, () =>
        issue
          ? wake(client, { id: issue.id, key: issue.identifier }, hint)
          : ensureActivity(linear, { sessionId, key: askId, content: NO_ISSUE }),
      );
    }
  } catch (error) {
    // An app that may not have sessions must still get its issues by their moves.
    if (!isPermanent(error)) throw error;
    log.warn('Could not look for agent sessions', { cause: messageOf(error) });
  }
}
