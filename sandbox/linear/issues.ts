import { randomUUID } from 'node:crypto';
import { openForDelegate } from './agent-sessions.ts';
import { inputError, invalidArgument } from './errors.ts';
import { announceIssue } from './events.ts';
import { storedMarkdown } from './markdown.ts';
import type { Actor, HistoryEntry, Issue, IssueFields, State, User } from './records.ts';
import { priorityLabel, type Store } from './store.ts';

export interface IssueInput {
  id?: string | null;
  teamId?: string | null;
  title?: string | null;
  description?: string | null;
  priority?: number | null;
  stateId?: string | null;
  labelIds?: string[] | null;
  addedLabelIds?: string[] | null;
  removedLabelIds?: string[] | null;
  projectId?: string | null;
  parentId?: string | null;
  subIssueSortOrder?: number | null;
  assigneeId?: string | null;
  delegateId?: string | null;
}

const UNRECORDED_MS = 3 * 60_000;

const TRACKED = [
  ['stateId', 'fromStateId', 'toStateId'],
  ['parentId', 'fromParentId', 'toParentId'],
  ['delegateId', 'fromDelegateId', 'toDelegateId'],
] as const;

export function createIssue(store: Store, creator: User, input: IssueInput): Issue {
  const team = store.team(input.teamId ?? '');
  const blank: IssueFields = {
    teamId: team.id,
    number: team.lastNumber + 1,
    title: '',
    description: null,
    priority: 0,
    stateId: defaultState(store, team.id).id,
    labelIds: [],
    projectId: null,
    parentId: null,
    subIssueSortOrder: null,
    assigneeId: null,
    delegateId: null,
    previousIdentifiers: [],
    startedAt: null,
    completedAt: null,
    canceledAt: null,
    archivedAt: null,
    trashed: null,
  };
  const fields = { ...blank, ...checkedFields(store, blank, input) };
  const issue = store.issues.insert({ ...fields, creatorId: creator.id, spans: [], history: [] }, input.id);
  team.lastNumber++;
  enterState(store, issue);
  announceIssue(store, issue, { action: 'create', actor: creator });
  openForDelegate(store, creator, issue);
  return issue;
}

export function updateIssue(store: Store, actor: Actor, issue: Issue, input: IssueInput): Issue {
  const team = store.team(input.teamId ?? issue.teamId);
  if (team.id === issue.teamId) return changeIssue(store, actor, issue, checkedFields(store, issue, input));

  const { name } = store.states.get(issue.stateId);
  const state = store.statesOf(team.id).find((each) => each.name === name) ?? defaultState(store, team.id);
  const moved = {
    teamId: team.id,
    number: team.lastNumber + 1,
    stateId: state.id,
    labelIds: issue.labelIds.filter((id) => store.labels.get(id).teamId === null),
    previousIdentifiers: [...issue.previousIdentifiers, store.keyOf(issue)],
  };
  const fields = { ...moved, ...checkedFields(store, { ...issue, ...moved }, input) };
  team.lastNumber++;
  return changeIssue(store, actor, issue, fields);
}

/** The one place where an issue changes: its time, spans, history and webhook follow from here. */
export function changeIssue(
  store: Store,
  actor: Actor,
  issue: Issue,
  fields: Partial<IssueFields>,
  action: 'update' | 'remove' = 'update',
): Issue {
  const before = { ...issue };
  const changed = (Object.keys(fields) as (keyof IssueFields)[]).filter(
    (name) => JSON.stringify(fields[name]) !== JSON.stringify(before[name]),
  );
  if (changed.length === 0) return issue;

  const { updatedAt } = store.issues.update(issue.id, fields);
  if (changed.includes('stateId')) enterState(store, issue);
  const early = Date.parse(updatedAt) - Date.parse(issue.createdAt) < UNRECORDED_MS;
  if (!(early && store.settings.hideEarlyHistory)) noteInHistory(store, actor, issue, before);
  const updatedFrom = Object.fromEntries(
    [...changed, 'updatedAt' as const].map((name) => [name, before[name]]),
  );
  announceIssue(store, issue, { action, actor, updatedFrom: action === 'update' ? updatedFrom : undefined });
  if (changed.includes('delegateId')) openForDelegate(store, actor, issue);
  return issue;
}

/** One actor's quick changes share an entry, which keeps its first time and gets the last status. */
function noteInHistory({ settings }: Store, actor: Actor, issue: Issue, before: IssueFields): void {
  const { updatedAt, history } = issue;
  const last = history.at(-1);
  const idOf = (who: Actor): string => (who === 'github' ? who : who.id);
  const isGrouped =
    last &&
    idOf(last.actor) === idOf(actor) &&
    Date.parse(updatedAt) - Date.parse(last.updatedAt) < settings.groupHistoryMs;
  const blank = {
    id: randomUUID(),
    createdAt: updatedAt,
    updatedAt,
    archivedAt: null,
    actor,
    fromStateId: null,
    toStateId: null,
    fromParentId: null,
    toParentId: null,
    fromDelegateId: null,
    toDelegateId: null,
    addedLabelIds: null,
    removedLabelIds: null,
  };
  const entry: HistoryEntry = isGrouped ? last : blank;
  if (!isGrouped) history.push(entry);
  entry.updatedAt = updatedAt;
  for (const [field, from, to] of TRACKED) {
    if (issue[field] === before[field]) continue;
    if (entry[to] === null) entry[from] ??= before[field];
    entry[to] = issue[field];
  }
  // An entry shows the net change, so a label that came and went within it leaves no trace.
  const atStart = [...without(before.labelIds, entry.addedLabelIds), ...(entry.removedLabelIds ?? [])];
  const [added, removed] = [without(issue.labelIds, atStart), without(atStart, issue.labelIds)];
  entry.addedLabelIds = added.length > 0 ? added : null;
  entry.removedLabelIds = removed.length > 0 ? removed : null;
}

function without(ids: string[], others: string[] | null): string[] {
  return ids.filter((id) => !others?.includes(id));
}

export function eraseIssue(store: Store, { id }: Issue): void {
  for (const table of [store.comments, store.attachments, store.relations, store.sessions]) {
    for (const row of table.where()) if (row.issueId === id) table.remove(row.id);
  }
  for (const row of store.relations.where((each) => each.relatedIssueId === id))
    store.relations.remove(row.id);
  for (const row of store.activities.where(({ sessionId }) => !store.sessions.find(sessionId)))
    store.activities.remove(row.id);
  store.issues.remove(id);
}

function enterState(store: Store, issue: Issue): void {
  const at = issue.updatedAt;
  const last = issue.spans.at(-1);
  if (last) {
    last.endedAt = at;
    if (Date.parse(at) - Date.parse(last.startedAt) < store.settings.shortestSpanMs) issue.spans.pop();
  }
  issue.spans.push({ id: randomUUID(), stateId: issue.stateId, startedAt: at, endedAt: null });
  const { type } = store.states.get(issue.stateId);
  if (type === 'started') issue.startedAt ??= at;
  issue.completedAt = type === 'completed' ? at : null;
  issue.canceledAt = type === 'canceled' || type === 'duplicate' ? at : null;
}

function defaultState(store: Store, teamId: string): State {
  const states = store.statesOf(teamId);
  return store.states.get((states.find(({ type }) => type === 'backlog') ?? states[0])?.id);
}

function checkedFields(store: Store, issue: IssueFields, input: IssueInput): Partial<IssueFields> {
  const title = input.title ?? issue.title;
  if (title.trim() === '') throw invalidArgument('title should not be empty.');
  const priority = input.priority ?? issue.priority;
  if (!priorityLabel(priority)) throw invalidArgument('priority must be between 0 and 4.');
  const stateId = store.states.get(input.stateId ?? issue.stateId).id;
  if (!store.statesOf(issue.teamId).some(({ id }) => id === stateId)) {
    throw inputError('Discrepancy between issue team and state, cycle or project.');
  }
  const labelIds = [
    ...new Set([...(input.labelIds ?? issue.labelIds), ...(input.addedLabelIds ?? [])]),
  ].filter((id) => !input.removedLabelIds?.includes(id));
  if (labelIds.some((id) => (store.labels.get(id).teamId ?? issue.teamId) !== issue.teamId)) {
    throw inputError('labelIds for incorrect team');
  }

  const fields: Partial<IssueFields> = { title, priority, stateId, labelIds };
  const { description, projectId, parentId, assigneeId, delegateId } = input;
  if (description !== undefined) fields.description = description && storedMarkdown(store, description);
  if (projectId !== undefined) fields.projectId = projectId && store.projects.get(projectId).id;
  if (parentId !== undefined) fields.parentId = parentId && store.issue(parentId).id;
  if (fields.parentId === null) fields.subIssueSortOrder = null;
  else if (fields.parentId && fields.parentId !== issue.parentId) {
    const siblings = store.issues.where((each) => each.parentId === fields.parentId);
    fields.subIssueSortOrder = Math.max(0, ...siblings.map((each) => each.subIssueSortOrder ?? 0)) + 1000;
  }
  if (typeof input.subIssueSortOrder === 'number') fields.subIssueSortOrder = input.subIssueSortOrder;
  if (assigneeId !== undefined) fields.assigneeId = assigneeId && store.users.get(assigneeId).id;
  if (delegateId && !store.users.get(delegateId).app) throw inputError('Only an app can be a delegate.');
  if (delegateId !== undefined) fields.delegateId = delegateId;
  return fields;
}
