import type { User } from './records.ts';
import type { Store } from './store.ts';
import type { View, Views } from './views.ts';

export interface Session {
  store: Store;
  viewer: User;
  views: Views;
}

export type ById = { id: string };

export function queries({ store, viewer, views }: Session): View {
  // An app sees only its own sessions.
  const isListed = (sessionId: string): boolean =>
    !viewer.app || store.sessions.get(sessionId).appUserId === viewer.id;
  return {
    viewer: () => views.user(viewer),
    organization: store.organization,
    user: ({ id }: ById) => views.user(store.users.get(id)),
    users: () => store.users.where().map(views.user),
    team: ({ id }: ById) => views.team(store.team(id)),
    teams: () => store.teams.where().map(views.team),
    workflowState: ({ id }: ById) => views.state(store.states.get(id)),
    workflowStates: () => store.states.where().map(views.state),
    issueLabel: ({ id }: ById) => views.label(store.labels.get(id)),
    issueLabels: () => store.labels.where().map(views.label),
    project: ({ id }: ById) => views.project(store.projects.get(id)),
    projects: () => store.projects.where().map(views.project),
    issue: ({ id }: ById) => views.issue(store.issue(id)),
    issues: () => store.issues.where().map(views.issue),
    comment: ({ id }: ById) => views.comment(store.comments.get(id)),
    comments: () => store.comments.where().map(views.comment),
    attachment: ({ id }: ById) => views.attachment(store.attachments.get(id)),
    attachments: () => store.attachments.where().map(views.attachment),
    attachmentsForURL: ({ url }: { url: string }) =>
      store.attachments.where((each) => each.url === url).map(views.attachment),
    issueRelation: ({ id }: ById) => views.relation(store.relations.get(id)),
    issueRelations: () => store.relations.where().map(views.relation),
    agentSession: ({ id }: ById) => views.session(store.sessions.get(id)),
    agentSessions: () => store.sessions.where(({ id }) => isListed(id)).map(views.session),
    agentActivities: () => store.activities.where(({ sessionId }) => isListed(sessionId)).map(views.activity),
  };
}

export function succeeded(store: Store, payload: View): View {
  return { success: true, lastSyncId: store.lastSyncId, ...payload };
}
