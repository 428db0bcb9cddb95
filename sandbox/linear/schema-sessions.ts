const RESULT = 'success: Boolean! lastSyncId: Float!';
const SAID = ['Elicitation', 'Error', 'Prompt', 'Response', 'Thought'].map(
  (kind) => `AgentActivity${kind}Content`,
);

export const sessionTypes = (entity: string, list: string): string => `
  extend type Query {
    agentSession(id: String!): AgentSession!
    agentSessions(${list}): AgentSessionConnection!
    agentActivities(${list}, filter: AgentActivityFilter): AgentActivityConnection!
  }
  extend type Mutation {
    agentActivityCreate(input: AgentActivityCreateInput!): AgentActivityPayload!
    agentActivityCreatePrompt(input: AgentActivityCreatePromptInput!): AgentActivityPayload!
    agentSessionUpdate(id: String!, input: AgentSessionUpdateInput!): AgentSessionPayload!
  }
  extend type Issue { delegate: User agentSessions(${list}): AgentSessionConnection! }
  extend type Comment { agentSession: AgentSession }
  extend input IssueCreateInput { delegateId: String }
  extend input IssueUpdateInput { delegateId: String }

  enum AgentSessionStatus { active awaitingInput complete error pending stale }
  enum AgentActivityType { action elicitation error prompt response thought }
  enum AgentActivitySignal { stop }
  type AgentSession {
    ${entity}
    status: AgentSessionStatus! appUser: User! creator: User issue: Issue comment: Comment sourceComment: Comment
    externalLinks: [AgentSessionExternalLink!]!
    activities(${list}, filter: AgentActivityFilter): AgentActivityConnection!
  }
  type AgentSessionExternalLink { label: String! url: String! }
  type AgentActivity {
    ${entity}
    agentSession: AgentSession! user: User! content: AgentActivityContent!
    ephemeral: Boolean! signal: AgentActivitySignal sourceComment: Comment
  }
  union AgentActivityContent = AgentActivityActionContent | ${SAID.join(' | ')}
  type AgentActivityActionContent { type: AgentActivityType! action: String! parameter: String! result: String }
  ${SAID.map((name) => `type ${name} { type: AgentActivityType! body: String! }`).join('\n')}

  input AgentActivityFilter { id: IDComparator type: StringComparator createdAt: DateComparator }
  input AgentActivityCreateInput { id: String agentSessionId: String! content: JSONObject! ephemeral: Boolean }
  input AgentActivityCreatePromptInput {
    agentSessionId: String! content: AgentActivityPromptCreateInputContent!
    signal: AgentActivitySignal sourceCommentId: String
  }
  input AgentActivityPromptCreateInputContent { body: String }
  input AgentSessionUpdateInput { externalUrls: [AgentSessionExternalUrlInput!] }
  input AgentSessionExternalUrlInput { label: String! url: String! }
  type AgentActivityPayload { ${RESULT} agentActivity: AgentActivity! }
  type AgentSessionPayload { ${RESULT} agentSession: AgentSession! }
`;
