import { z } from 'zod';
import { stableUuid } from '../storage/stable-id.ts';
import type { LinearApi } from './api.ts';
import { withoutMentions } from './mentions.ts';
import { allPages, pageOf, timestamp } from './pages.ts';

const user = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  app: z.boolean(),
  isMe: z.boolean(),
});
const self = z.object({ isMe: z.boolean() });
const dated = z.object({ id: z.string(), createdAt: timestamp });
const comment = dated
  .extend({ body: z.string(), user: user.nullable(), externalUser: z.object({ id: z.string() }).nullable() })
  .nullable();
const activity = dated.extend({
  user,
  signal: z.string().nullable(),
  sourceComment: dated.nullable(),
  /** Only a prompt's is asked for. */
  content: z.object({ body: z.string().optional() }),
});
const sessionReply = z.object({
  agentSession: dated.extend({
    appUser: self,
    creator: user.nullable(),
    comment,
    sourceComment: comment,
    issue: z.object({ delegate: self.nullable() }).nullable(),
    activities: pageOf(activity),
  }),
});

const placed = z.object({
  id: z.string(),
  appUser: self,
  issue: z.object({ id: z.string(), identifier: z.string() }).nullable(),
});
const sessionsReply = z.object({ agentSessions: pageOf(placed.extend({ createdAt: timestamp })) });
const promptsReply = z.object({
  agentActivities: pageOf(z.object({ id: z.string(), agentSession: placed })),
});

export type SessionUser = z.output<typeof user>;
export type SessionActivity = z.output<typeof activity>;
/** Its activities are oldest first, and without those about an agent's steps. */
export type AgentSession = Omit<z.output<typeof sessionReply>['agentSession'], 'activities'> & {
  activities: SessionActivity[];
};

export type Content =
  | { type: 'thought' | 'elicitation' | 'response' | 'error'; body: string }
  | { type: 'action'; action: string; parameter: string };

/** Null if it is gone, or another app's. */
export async function fetchSession(api: LinearApi, id: string): Promise<AgentSession | null> {
  const first = await api.sendUnless('not_found', 'ReadSession', { id, after: null }, sessionReply);
  if (!first?.agentSession.appUser.isMe) return null;
  const activities = await allPages(
    async (after) =>
      (after === null ? first : await api.send('ReadSession', { id, after }, sessionReply)).agentSession
        .activities,
  );
  return {
    ...first.agentSession,
    activities: activities.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt)),
  };
}

/** Pawl's sessions that were opened or prompted since a time, each with the id of that opening or prompt. */
export async function listAsked(
  api: LinearApi,
  since: string,
): Promise<{ askId: string; session: z.output<typeof placed> }[]> {
  const first = await api.send('SessionNews', { since }, sessionsReply.extend(promptsReply.shape));
  const prompts = await allPages(
    async (after) =>
      (after === null ? first : await api.send('SessionNews', { since, afterPrompt: after }, promptsReply))
        .agentActivities,
  );
  const sessions = await allPages(async (after) => {
    const { nodes, pageInfo } = (
      after === null ? first : await api.send('SessionNews', { since, afterSession: after }, sessionsReply)
    ).agentSessions;
    // This list has no filter, and runs newest first.
    const recent = nodes.filter(({ createdAt }) => createdAt >= since);
    const hasNextPage = pageInfo.hasNextPage && recent.length === nodes.length;
    return { nodes: recent, pageInfo: { ...pageInfo, hasNextPage } };
  });
  return [
    ...sessions.map((session) => ({ askId: session.id, session })),
    ...prompts.map(({ id, agentSession }) => ({ askId: id, session: agentSession })),
  ].filter(({ session }) => session.appUser.isMe);
}

export function activityIdFor(sessionId: string, key: string): string {
  return stableUuid(`activity:${sessionId}:${key}`);
}

/** The key fixes the activity's id, and Linear refuses a second activity with one id. */
export async function ensureActivity(
  api: LinearApi,
  { sessionId, key, content }: { sessionId: string; key: string; content: Content },
): Promise<void> {
  const input = {
    id: activityIdFor(sessionId, key),
    agentSessionId: sessionId,
    content:
      'body' in content
        ? { ...content, body: await withoutMentions(api, content.body) }
        : { ...content, parameter: await withoutMentions(api, content.parameter) },
    ephemeral: content.type === 'action',
  };
  await api.sendUnless('already_exists', 'CreateActivity', { input }, z.object({}));
}

export async function linkSession(
  api: LinearApi,
  id: string,
  link: { label: string; url: string },
): Promise<void> {
  await api.send('LinkSession', { id, links: [link] }, z.object({}));
}
