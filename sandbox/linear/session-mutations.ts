import { z } from 'zod';
import { addActivity } from './agent-sessions.ts';
import { forbidden, invalidArgument } from './errors.ts';
import { type ById, type Session, succeeded } from './queries.ts';
import type { AgentSession } from './records.ts';
import type { View } from './views.ts';

type ActivityInput = { id?: string; agentSessionId: string; content: unknown; ephemeral?: boolean };
type PromptInput = {
  agentSessionId: string;
  content: { body?: string };
  signal?: 'stop';
  sourceCommentId?: string;
};

const Content = z.union([
  z.strictObject({ type: z.enum(['thought', 'elicitation', 'response', 'error']), body: z.string().min(1) }),
  z.strictObject({
    type: z.literal('action'),
    action: z.string().min(1),
    parameter: z.string(),
    result: z.string().optional(),
  }),
]);

export function sessionMutations({ store, viewer, views }: Session): View {
  const own = (id: string): AgentSession => {
    const session = store.sessions.get(id);
    if (session.appUserId !== viewer.id) throw forbidden('Only the app that has the session may do this.');
    return session;
  };
  return {
    agentActivityCreate({ input }: { input: ActivityInput }) {
      const { id, agentSessionId, ephemeral = false } = input;
      const content = Content.safeParse(input.content).data;
      if (!content) throw invalidArgument('content is not that of an agent activity.');
      if (ephemeral && content.type !== 'thought' && content.type !== 'action')
        throw invalidArgument('Only a thought or an action can be ephemeral.');
      const activity = addActivity(store, own(agentSessionId), viewer, { content, ephemeral }, id);
      return succeeded(store, { agentActivity: views.activity(activity) });
    },
    agentActivityCreatePrompt({ input }: { input: PromptInput }) {
      const activity = addActivity(store, store.sessions.get(input.agentSessionId), viewer, {
        content: { type: 'prompt', body: input.content.body ?? '' },
        signal: input.signal ?? null,
        sourceCommentId: input.sourceCommentId ?? null,
      });
      return succeeded(store, { agentActivity: views.activity(activity) });
    },
    agentSessionUpdate({ id, input }: ById & { input: { externalUrls?: AgentSession['externalLinks'] } }) {
      const { externalLinks } = own(id);
      const session = store.sessions.update(id, { externalLinks: input.externalUrls ?? externalLinks });
      return succeeded(store, { agentSession: views.session(session) });
    },
  };
}
