import type { PersonInLinear } from './linear.ts';

export interface AgentSession {
  id: string;
  status: string;
  comment: { id: string };
  externalLinks: { label: string; url: string }[];
  /** Oldest first. The text of an action is its parameter. */
  activities: { id: string; type: string; text: string }[];
}

type Stored = Omit<AgentSession, 'activities'> & {
  activities: { nodes: { id: string; content: { type: string; text: string } }[] };
};

const CONTENT = ['Elicitation', 'Error', 'Prompt', 'Response', 'Thought']
  .map((kind) => `... on AgentActivity${kind}Content { type text: body }`)
  .join(' ');

/** A person who works with Pawl as a Linear app. */
export class PersonInSessions {
  readonly #linear: PersonInLinear;

  constructor(linear: PersonInLinear) {
    this.#linear = linear;
  }

  async delegate(issue: string): Promise<AgentSession> {
    const { users } = await this.#linear.graphql<{ users: { nodes: { id: string }[] } }>(
      '{ users(filter: { name: { eq: "Pawl" } }) { nodes { id } } }',
    );
    await this.#linear.update(issue, { delegateId: null });
    await this.#linear.update(issue, { delegateId: users.nodes[0]?.id });
    return this.latest(issue);
  }

  async mention(issue: string, text: string): Promise<AgentSession> {
    await this.#linear.comment(issue, `@pawl ${text}`);
    return this.latest(issue);
  }

  /** A reply in the session's thread, which is a comment and a prompt at once. */
  async prompt({ comment }: AgentSession, body: string): Promise<void> {
    await this.#linear.reply(comment.id, body);
  }

  /** A prompt that is no comment. */
  async send({ id }: AgentSession, body: string, signal?: 'stop'): Promise<void> {
    await this.#linear.graphql(
      'mutation ($input: AgentActivityCreatePromptInput!) { agentActivityCreatePrompt(input: $input) { success } }',
      { input: { agentSessionId: id, content: { body }, signal } },
    );
  }

  stop(session: AgentSession): Promise<void> {
    return this.send(session, 'Stop', 'stop');
  }

  /** The issue's latest 10 sessions, oldest first, each with its latest 100 activities. */
  async all(issue: string): Promise<AgentSession[]> {
    const found = await this.#linear.graphql<{ issue: { agentSessions: { nodes: Stored[] } } }>(
      `query ($issue: String!) { issue(id: $issue) { agentSessions(first: 10) { nodes {
        id status comment { id } externalLinks { label url }
        activities(first: 100) {
          nodes { id content { ${CONTENT} ... on AgentActivityActionContent { type text: parameter } } }
        }
      } } } }`,
      { issue },
    );
    return found.issue.agentSessions.nodes.toReversed().map((session) => ({
      ...session,
      activities: session.activities.nodes.toReversed().map(({ id, content }) => ({ id, ...content })),
    }));
  }

  async latest(issue: string): Promise<AgentSession> {
    const session = (await this.all(issue)).at(-1);
    if (!session) throw new Error(`${issue} has no agent session. Pawl's account must be an app.`);
    return session;
  }
}
