import { announceComment, announceSession } from './events.ts';
import type { Actor, AgentActivity, AgentSession, Comment, Entity, Issue, User } from './records.ts';
import type { Store } from './store.ts';

type NewActivity = Pick<AgentActivity, 'content'> & Partial<Omit<AgentActivity, keyof Entity>>;

const STATUS_AFTER = {
  thought: 'active',
  action: 'active',
  prompt: 'pending',
  elicitation: 'awaitingInput',
  response: 'complete',
  error: 'error',
} as const;

/** A delegation has no comment of its own, so Linear writes one for the session's thread to hang from. */
export function openForDelegate(store: Store, actor: Actor, issue: Issue): void {
  const app = store.users.find(issue.delegateId);
  if (!app) return;
  const body = `This thread is for an agent session with ${app.name.toLowerCase()}.`;
  const root = store.comments.insert({
    issueId: issue.id,
    parentId: null,
    userId: null,
    body,
    editedAt: null,
  });
  open(store, app, actor, root);
}

/** A reply in a session's thread is a prompt. Elsewhere a mention opens a session, even an app's mention of itself. */
export function hearComment(store: Store, author: User, comment: Comment): void {
  const [session] = store.sessions.where(({ commentId }) => commentId === comment.parentId);
  if (!session) {
    for (const app of store.users.where((user) => user.app && mentions(store, comment.body, user)))
      open(store, app, author, comment);
  } else if (author.id !== session.appUserId) {
    const content = { type: 'prompt', body: comment.body } as const;
    addActivity(store, session, author, { content, sourceCommentId: comment.id });
  }
}

export function addActivity(
  store: Store,
  session: AgentSession,
  user: User,
  fields: NewActivity,
  id?: string | null,
): AgentActivity {
  const activity = store.activities.insert(
    {
      sessionId: session.id,
      userId: user.id,
      ephemeral: false,
      signal: null,
      sourceCommentId: null,
      ...fields,
    },
    id,
  );
  const { type, body = '' } = activity.content;
  store.sessions.update(session.id, { status: STATUS_AFTER[type] });
  if (type === 'prompt') announceSession(store, session, activity);
  else if (STATUS_AFTER[type] !== 'active') {
    const { issueId, commentId: parentId } = session;
    const reply = store.comments.insert({ issueId, parentId, userId: user.id, body, editedAt: null });
    announceComment(store, reply, { action: 'create', actor: user });
  }
  return activity;
}

function open(store: Store, app: User, actor: Actor, comment: Comment): void {
  const session = store.sessions.insert({
    appUserId: app.id,
    creatorId: actor === 'github' || actor.app ? null : actor.id,
    issueId: comment.issueId,
    commentId: comment.id,
    status: 'pending',
    externalLinks: [],
  });
  announceSession(store, session);
}

function mentions(store: Store, body: string, { name }: User): boolean {
  const handle = name.toLowerCase();
  const words: string[] = body.toLowerCase().match(/https?:[\w./:-]*\w|(?<!\w)@[\w/-]+/g) ?? [];
  return words.includes(`@${handle}`) || words.includes(`${store.url}/profiles/${handle}`);
}
