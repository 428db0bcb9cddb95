import { automationRules } from './git-integration.ts';
import type * as records from './records.ts';
import { priorityLabel, type Store } from './store.ts';

/** An entity as GraphQL and filters see it. A relation is a function, and a connection a plain list. */
export type View = Record<string, unknown>;

export function fieldOf(view: View, name: string, args: object = {}): unknown {
  const value = view[name];
  return typeof value === 'function' ? value(args) : value;
}

export class Views {
  readonly #store: Store;
  readonly #viewer: records.User;

  constructor(store: Store, viewer: records.User) {
    this.#store = store;
    this.#viewer = viewer;
  }

  readonly user = (user: records.User): View => ({
    ...user,
    displayName: user.name.toLowerCase(),
    active: true,
    admin: !user.app,
    isMe: user.id === this.#viewer.id,
  });

  readonly team = (team: records.Team): View => ({
    ...team,
    states: () => this.#store.states.where(({ teamId }) => teamId === team.id).map(this.state),
    labels: () => this.#store.labels.where(({ teamId }) => teamId === team.id).map(this.label),
    issues: () => this.#issues(({ teamId }) => teamId === team.id),
    gitAutomationStates: () =>
      automationRules(this.#store, team.id).map(({ event, state }) => ({
        ...state,
        event,
        state: this.state(state),
      })),
  });

  readonly state = (state: records.State): View => ({
    ...state,
    team: () => this.team(this.#store.teams.get(state.teamId)),
    issues: () => this.#issues(({ stateId }) => stateId === state.id),
  });

  readonly label = (label: records.Label): View => ({
    ...label,
    team: () => optional(this.#store.teams.find(label.teamId), this.team),
  });

  readonly project = (project: records.Project): View => ({
    ...project,
    url: `${this.#store.url}/project/${project.id}`,
  });

  readonly issue = (issue: records.Issue): View => {
    const store = this.#store;
    const { id } = issue;
    return {
      ...issue,
      identifier: store.keyOf(issue),
      url: store.urlOf(issue),
      branchName: () => `${store.keyOf(issue)} ${issue.title}`.toLowerCase().match(/\w+/g)?.join('-'),
      priorityLabel: priorityLabel(issue.priority),
      team: () => this.team(store.teams.get(issue.teamId)),
      state: () => this.#stateById(issue.stateId),
      project: () => optional(store.projects.find(issue.projectId), this.project),
      parent: () => this.#issueById(issue.parentId),
      assignee: () => this.#userById(issue.assigneeId),
      delegate: () => this.#userById(issue.delegateId),
      agentSessions: () => store.sessions.where(({ issueId }) => issueId === id).map(this.session),
      creator: () => this.#userById(issue.creatorId),
      labels: () => issue.labelIds.map(this.#labelById),
      children: () => this.#issues(({ parentId }) => parentId === id),
      comments: () => store.comments.where(({ issueId }) => issueId === id).map(this.comment),
      attachments: () => store.attachments.where(({ issueId }) => issueId === id).map(this.attachment),
      relations: () => store.relations.where(({ issueId }) => issueId === id).map(this.relation),
      inverseRelations: () => store.relations.where((each) => each.relatedIssueId === id).map(this.relation),
      history: () => issue.history.map((entry) => this.#historyEntry(id, entry)),
      stateHistory: () =>
        issue.spans.map((span) => ({
          ...span,
          createdAt: span.startedAt,
          state: () => this.#stateById(span.stateId),
        })),
    };
  };

  readonly relation = (relation: records.Relation): View => ({
    ...relation,
    issue: () => this.#issueById(relation.issueId),
    relatedIssue: () => this.#issueById(relation.relatedIssueId),
  });

  readonly comment = (comment: records.Comment): View => ({
    ...comment,
    url: this.#store.commentUrl(comment),
    issue: () => this.#issueById(comment.issueId),
    user: () => this.#userById(comment.userId),
    parent: () => optional(this.#store.comments.find(comment.parentId), this.comment),
    children: () => this.#store.comments.where(({ parentId }) => parentId === comment.id).map(this.comment),
    agentSession: () =>
      optional(this.#store.sessions.where(({ commentId }) => commentId === comment.id)[0], this.session),
  });

  readonly session = (session: records.AgentSession): View => ({
    ...session,
    appUser: () => this.#userById(session.appUserId),
    creator: () => this.#userById(session.creatorId),
    issue: () => this.#issueById(session.issueId),
    comment: () => optional(this.#store.comments.find(session.commentId), this.comment),
    activities: () =>
      this.#store.activities.where(({ sessionId }) => sessionId === session.id).map(this.activity),
  });

  readonly activity = (activity: records.AgentActivity): View => {
    const { type } = activity.content;
    const kind = type.charAt(0).toUpperCase() + type.slice(1);
    return {
      ...activity,
      type,
      content: { ...activity.content, __typename: `AgentActivity${kind}Content` },
      agentSession: () => this.session(this.#store.sessions.get(activity.sessionId)),
      user: () => this.#userById(activity.userId),
      sourceComment: () => optional(this.#store.comments.find(activity.sourceCommentId), this.comment),
    };
  };

  readonly attachment = (attachment: records.Attachment): View => ({
    ...attachment,
    issue: () => this.#issueById(attachment.issueId),
    creator: () => this.#userById(attachment.creatorId),
  });

  readonly #labelById = (id: string): View => this.label(this.#store.labels.get(id));

  #historyEntry(issueId: string, entry: records.HistoryEntry): View {
    const { actor } = entry;
    return {
      ...entry,
      ...(actor === 'github'
        ? { actor: null, botActor: { id: this.#store.integrationId, name: 'GitHub', type: 'github' } }
        : { actor: this.user(actor), actorId: actor.id }),
      issue: () => this.#issueById(issueId),
      fromState: () => this.#stateById(entry.fromStateId),
      toState: () => this.#stateById(entry.toStateId),
      fromDelegate: () => this.#userById(entry.fromDelegateId),
      toDelegate: () => this.#userById(entry.toDelegateId),
      addedLabels: () => entry.addedLabelIds?.map(this.#labelById),
      removedLabels: () => entry.removedLabelIds?.map(this.#labelById),
    };
  }

  #issues(holds: (issue: records.Issue) => boolean): View[] {
    return this.#store.issues.where(holds).map(this.issue);
  }

  #issueById(id: string | null): View | null {
    return optional(this.#store.issues.find(id), this.issue);
  }

  #stateById(id: string | null): View | null {
    return optional(this.#store.states.find(id), this.state);
  }

  #userById(id: string | null): View | null {
    return optional(this.#store.users.find(id), this.user);
  }
}

function optional<Row>(row: Row | undefined, view: (row: Row) => View): View | null {
  return row ? view(row) : null;
}
