import type { Actor, AgentActivity, AgentSession, Comment, Issue, User } from './records.ts';
import { priorityLabel, type Store } from './store.ts';

interface Change {
  action: 'create' | 'update' | 'remove';
  actor: Actor;
  updatedFrom?: object;
}

export function announceIssue(store: Store, issue: Issue, change: Change): void {
  const { spans: _spans, history: _history, ...fields } = issue;
  const { id, name, type, color } = store.states.get(issue.stateId);
  const project = store.projects.find(issue.projectId);
  const assignee = store.users.find(issue.assigneeId);
  const delegate = store.users.find(issue.delegateId);
  const url = store.urlOf(issue);
  send(store, 'Issue', issue, url, change, {
    ...fields,
    ...issueSummary(store, issue),
    priorityLabel: priorityLabel(issue.priority),
    sortOrder: 0,
    prioritySortOrder: 0,
    subscriberIds: [issue.creatorId],
    state: { id, name, type, color },
    project: project && { id: project.id, name: project.name, url: `${store.url}/project/${project.id}` },
    assignee: assignee && userSummary(store, assignee),
    delegate: delegate && userSummary(store, delegate),
    labels: issue.labelIds
      .map((labelId) => store.labels.get(labelId))
      .map((label) => ({ id: label.id, name: label.name, color: label.color })),
  });
}

export function announceComment(store: Store, comment: Comment, change: Change): void {
  const issue = store.issues.get(comment.issueId);
  const user = store.users.find(comment.userId);
  send(store, 'Comment', issue, store.commentUrl(comment), change, {
    ...comment,
    issue: issueSummary(store, issue),
    user: user && userSummary(store, user),
  });
}

/** Unlike other events, it has neither `data` nor `actor`. */
export function announceSession(store: Store, session: AgentSession, prompt?: AgentActivity): void {
  const { externalLinks: _links, ...fields } = session;
  const issue = store.issues.get(session.issueId);
  const creator = store.users.find(session.creatorId);
  const organizationId = store.organization.id;
  store.webhooks.send(
    { service: 'linear', event: 'AgentSessionEvent', subject: issue.id },
    {
      type: 'AgentSessionEvent',
      action: prompt ? 'prompted' : 'created',
      agentSession: {
        ...fields,
        organizationId,
        type: 'commentThread',
        creator: creator && userSummary(store, creator),
        issue: { ...issueSummary(store, issue), description: issue.description },
      },
      agentActivity: prompt && {
        ...prompt,
        agentSessionId: session.id,
        user: userSummary(store, store.users.get(prompt.userId)),
      },
      appUserId: session.appUserId,
      createdAt: store.now(),
      organizationId,
      webhookId: store.webhookId,
    },
  );
}

function send(store: Store, type: string, issue: Issue, url: string, change: Change, data: object): void {
  const { action, actor, updatedFrom } = change;
  store.webhooks.send(
    { service: 'linear', event: type, subject: issue.id },
    {
      action,
      type,
      actor:
        actor === 'github'
          ? { id: store.integrationId, type: 'integration', service: 'github' }
          : { ...userSummary(store, actor), type: 'user' },
      createdAt: store.now(),
      data: { ...data, reactionData: [] },
      updatedFrom,
      url,
      organizationId: store.organization.id,
      webhookId: store.webhookId,
    },
  );
}

function issueSummary(store: Store, issue: Issue): object {
  const { id, key, name } = store.teams.get(issue.teamId);
  return {
    id: issue.id,
    identifier: store.keyOf(issue),
    title: issue.title,
    url: store.urlOf(issue),
    teamId: id,
    team: { id, key, name },
  };
}

function userSummary(store: Store, { id, name, email }: User): object {
  return { id, name, email, url: `${store.url}/profiles/${name.toLowerCase()}` };
}
