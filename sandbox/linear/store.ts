import { randomUUID } from 'node:crypto';
import type { Settings } from '../control/settings.ts';
import type { Webhooks } from '../control/webhooks.ts';
import { inputError, invalidArgument, notFound } from './errors.ts';
import type {
  AgentActivity,
  AgentSession,
  Attachment,
  Comment,
  Entity,
  Issue,
  Label,
  Project,
  Relation,
  State,
  Subscription,
  Team,
  User,
} from './records.ts';

const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/i;

export class Table<Row extends Entity> {
  readonly #rows = new Map<string, Row>();
  readonly #name: string;
  readonly #now: () => string;

  constructor(name: string, now: () => string) {
    this.#name = name;
    this.#now = now;
  }

  insert(fields: Omit<Row, keyof Entity>, ownId?: string | null): Row {
    const id = ownId ?? randomUUID();
    if (!UUID_V4.test(id)) throw invalidArgument('id must be a UUID.');
    if (this.#rows.has(id)) {
      throw inputError(
        `conflict on insert of ${this.#name}`,
        `Entity ${this.#name} with id ${id} already exists.`,
      );
    }
    const now = this.#now();
    const row = { ...fields, id, createdAt: now, updatedAt: now, archivedAt: null } as Row;
    this.#rows.set(id, row);
    return row;
  }

  update(id: string, fields: Partial<Row>): Row {
    return Object.assign(this.get(id), fields, { updatedAt: this.#now() });
  }

  find(id: string | null | undefined): Row | undefined {
    return this.#rows.get(id ?? '');
  }

  get(id: string | null | undefined): Row {
    const row = this.find(id);
    if (!row) throw notFound(this.#name);
    return row;
  }

  where(holds: (row: Row) => boolean = () => true): Row[] {
    return [...this.#rows.values()].filter(holds);
  }

  remove(id: string): Row {
    const row = this.get(id);
    this.#rows.delete(id);
    return row;
  }
}

/** One Linear workspace, in memory. */
export class Store {
  #clock = 0;
  /** Never the same instant twice, so that order by time is the order of events. */
  readonly now = (): string => new Date((this.#clock = Math.max(Date.now(), this.#clock + 1))).toISOString();

  readonly organization = { id: randomUUID(), name: 'Acme', urlKey: 'acme' };
  readonly webhookId = randomUUID();
  readonly integrationId = randomUUID();
  readonly users = new Table<User>('User', this.now);
  readonly subscriptions = new Table<Subscription>('Webhook', this.now);
  readonly teams = new Table<Team>('Team', this.now);
  readonly states = new Table<State>('WorkflowState', this.now);
  readonly labels = new Table<Label>('IssueLabel', this.now);
  readonly projects = new Table<Project>('Project', this.now);
  readonly issues = new Table<Issue>('Issue', this.now);
  readonly relations = new Table<Relation>('IssueRelation', this.now);
  readonly comments = new Table<Comment>('Comment', this.now);
  readonly attachments = new Table<Attachment>('Attachment', this.now);
  readonly sessions = new Table<AgentSession>('AgentSession', this.now);
  readonly activities = new Table<AgentActivity>('AgentActivity', this.now);
  readonly url: string;
  readonly settings: Settings;
  readonly webhooks: Webhooks;

  constructor(origin: string, settings: Settings, webhooks: Webhooks) {
    this.url = `${origin}/${this.organization.urlKey}`;
    this.settings = settings;
    this.webhooks = webhooks;
  }

  get lastSyncId(): number {
    return this.#clock;
  }

  /** By UUID, by key, or by a key that it had in another team. */
  findIssue(idOrKey: string): Issue | undefined {
    const key = idOrKey.toUpperCase();
    return (
      this.issues.find(idOrKey) ??
      this.issues.where((issue) => this.keyOf(issue) === key || issue.previousIdentifiers.includes(key))[0]
    );
  }

  issue(idOrKey: string): Issue {
    return this.findIssue(idOrKey) ?? this.issues.get(idOrKey);
  }

  team(idOrKey: string): Team {
    return this.teams.where(({ key }) => key === idOrKey)[0] ?? this.teams.get(idOrKey);
  }

  statesOf(teamId: string): State[] {
    return this.states.where((state) => state.teamId === teamId && !state.archivedAt);
  }

  keyOf(issue: Issue): string {
    return `${this.teams.get(issue.teamId).key}-${issue.number}`;
  }

  urlOf(issue: Issue): string {
    return `${this.url}/issue/${this.keyOf(issue)}`;
  }

  commentUrl(comment: Comment): string {
    return `${this.urlOf(this.issues.get(comment.issueId))}#comment-${comment.id.slice(0, 8)}`;
  }
}

export function priorityLabel(priority: number): string | undefined {
  return ['No priority', 'Urgent', 'High', 'Medium', 'Low'][priority];
}
