export interface Entity {
  id: string;
  createdAt: string;
  updatedAt: string;
  archivedAt: string | null;
}

export interface User extends Entity {
  name: string;
  email: string;
  app: boolean;
  gitHubUserId?: string;
}

/** Who writes: a user, or Linear's own GitHub integration. */
export type Actor = User | 'github';

export interface Team extends Entity {
  key: string;
  name: string;
  lastNumber: number;
}

export interface State extends Entity {
  teamId: string;
  name: string;
  type: string;
  color: string;
  position: number;
  description?: string | null;
}

export interface Label extends Entity {
  teamId: string | null;
  name: string;
  color: string;
  description?: string | null;
}

/** A registered webhook. It is only kept: deliveries go to the setting `webhooks.target`. */
export interface Subscription extends Entity {
  url: string;
  teamId: string | null;
  label: string | null;
  secret: string | null;
  enabled: boolean;
  allPublicTeams: boolean;
  resourceTypes: string[];
}

export interface Project extends Entity {
  name: string;
  description: string;
  content: string | null;
}

/** The fields whose old values a webhook's `updatedFrom` shows. */
export interface IssueFields {
  teamId: string;
  number: number;
  title: string;
  description: string | null;
  priority: number;
  stateId: string;
  labelIds: string[];
  projectId: string | null;
  parentId: string | null;
  subIssueSortOrder: number | null;
  assigneeId: string | null;
  delegateId: string | null;
  previousIdentifiers: string[];
  startedAt: string | null;
  completedAt: string | null;
  canceledAt: string | null;
  archivedAt: string | null;
  trashed: boolean | null;
}

export interface Issue extends Entity, IssueFields {
  creatorId: string;
  spans: Span[];
  history: HistoryEntry[];
}

export interface Span {
  id: string;
  stateId: string;
  startedAt: string;
  endedAt: string | null;
}

export interface HistoryEntry extends Entity {
  actor: Actor;
  fromStateId: string | null;
  toStateId: string | null;
  fromParentId: string | null;
  toParentId: string | null;
  fromDelegateId: string | null;
  toDelegateId: string | null;
  addedLabelIds: string[] | null;
  removedLabelIds: string[] | null;
}

export interface Relation extends Entity {
  type: string;
  issueId: string;
  relatedIssueId: string;
}

export interface Comment extends Entity {
  issueId: string;
  parentId: string | null;
  /** Null where Linear itself wrote it. */
  userId: string | null;
  body: string;
  editedAt: string | null;
}

export interface Attachment extends Entity {
  issueId: string;
  creatorId: string | null;
  url: string;
  title: string;
  subtitle: string | null;
  metadata: object;
  sourceType: string;
}

export interface AgentSession extends Entity {
  appUserId: string;
  /** Null where no person opened it. */
  creatorId: string | null;
  issueId: string;
  /** The root of its thread. */
  commentId: string;
  status: string;
  externalLinks: { label: string; url: string }[];
}

export interface AgentActivity extends Entity {
  sessionId: string;
  userId: string;
  content: { type: 'thought' | 'action' | 'prompt' | 'elicitation' | 'response' | 'error'; body?: string };
  ephemeral: boolean;
  signal: 'stop' | null;
  sourceCommentId: string | null;
}
