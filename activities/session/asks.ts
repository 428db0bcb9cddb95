import type { Ask } from '../../workflows/issue/sessions/activities.ts';
import type { Services } from '../issue/context.ts';
import { mayReachAgent, pointId } from '../issue/points.ts';
import { commentOf } from '../linear/comments.ts';
import { activityIdFor, type AgentSession, type SessionUser } from '../linear/sessions.ts';
import { addressIn } from '../markdown/address.ts';

/** A flood is answered by its end, since the Builder gets every message in any case. */
const MAX_ASKS = 10;

/** The session itself tells what is open: the answer to an ask has an id that follows from the ask's. */
export function openAsks(services: Services, session: AgentSession): Ask[] {
  const counts = (user: SessionUser): boolean =>
    !user.isMe && mayReachAgent(services, commentOf({ id: '', createdAt: '', body: '', user }));
  const prompts = session.activities
    .filter(({ content, user }) => content.body !== undefined && counts(user))
    .map(({ id, createdAt, signal, user, sourceComment, content }) =>
      askOf(
        id,
        signal === 'stop' ? 'stop' : kindOf(content.body ?? ''),
        user,
        sourceComment ?? { id, createdAt },
      ),
    );
  const asks = [...openingOf(session, counts), ...prompts];
  const said = new Set(session.activities.map(({ id }) => id));
  const open = asks.slice(asks.findLastIndex(({ id }) => said.has(activityIdFor(session.id, id))) + 1);
  return open.filter(({ kind }, index) => kind === 'stop' || index >= open.length - MAX_ASKS);
}

function openingOf(session: AgentSession, counts: (user: SessionUser) => boolean): Ask[] {
  const { id, creator, issue } = session;
  const mention = session.sourceComment ?? session.comment;
  // The comment that Linear writes for a delegation has no author.
  if (mention?.user) {
    const asker = creator ?? mention.user;
    return counts(asker) ? [askOf(id, kindOf(mention.body), asker, mention)] : [];
  }
  // Nor has a mention from Slack, from an email or by an integration, and those are nobody's to act on.
  if (session.sourceComment !== null || mention?.externalUser) return [];
  // An automation may delegate, as it may move. Pawl never does, so this is no echo of its own.
  const isAsked = creator ? counts(creator) : issue?.delegate?.isMe === true;
  return isAsked ? [askOf(id, 'delegation', creator)] : [];
}

function kindOf(body: string): Ask['kind'] {
  const address = addressIn(body);
  if (address === 'stop' || address === 'build') return address;
  return address.endsWith('merge') ? 'merge' : 'message';
}

function askOf(
  id: string,
  kind: Ask['kind'],
  user: SessionUser | null,
  words?: { id: string; createdAt: string },
): Ask {
  return {
    id,
    kind,
    by: user && { id: user.id, name: user.name, email: user.email, app: user.app },
    point: kind === 'message' && words ? { id: pointId('linear', words.id), at: words.createdAt } : null,
  };
}
