import { FILTERS } from './schema-filters.ts';
import { MUTATIONS } from './schema-mutations.ts';
import { SUBSCRIPTIONS } from './subscriptions.ts';
import { sessionTypes } from './schema-sessions.ts';

const PAGE = 'after: String, before: String, first: Int, last: Int';
const LIST = `${PAGE}, includeArchived: Boolean, orderBy: PaginationOrderBy`;
const ENTITY = 'id: ID! createdAt: DateTime! updatedAt: DateTime! archivedAt: DateTime';

const list = (type: string): string => `(${LIST}, filter: ${type}Filter): ${type}Connection!`;

const CONNECTIONS = [
  'AgentActivity',
  'AgentSession',
  'Attachment',
  'Comment',
  'GitAutomationState',
  'Issue',
  'IssueHistory',
  'IssueLabel',
  'IssueRelation',
  'IssueStateSpan',
  'Project',
  'Team',
  'User',
  'WorkflowState',
].map(
  (type) => `
  type ${type}Connection { nodes: [${type}!]! edges: [${type}Edge!]! pageInfo: PageInfo! }
  type ${type}Edge { node: ${type}! cursor: String! }`,
);

/** A strict subset of Linear's schema; scripts/check-linear-schema.mjs holds it to that. */
export const SCHEMA = `
  scalar DateTime
  scalar DateTimeOrDuration
  scalar JSONObject
  enum PaginationOrderBy { createdAt updatedAt }
  enum GitAutomationStates { draft merge mergeable review start }
  type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }

  type Query {
    viewer: User!
    organization: Organization!
    user(id: String!): User!
    users${list('User')}
    team(id: String!): Team!
    teams${list('Team')}
    workflowState(id: String!): WorkflowState!
    workflowStates${list('WorkflowState')}
    issueLabel(id: String!): IssueLabel!
    issueLabels${list('IssueLabel')}
    project(id: String!): Project!
    projects${list('Project')}
    issue(id: String!): Issue!
    issues${list('Issue')}
    comment(id: String): Comment!
    comments${list('Comment')}
    attachment(id: String!): Attachment!
    attachments${list('Attachment')}
    attachmentsForURL(${LIST}, url: String!): AttachmentConnection!
    issueRelation(id: String!): IssueRelation!
    issueRelations(${LIST}): IssueRelationConnection!
  }

  type Organization { id: ID! name: String! urlKey: String! }
  type ExternalUser { id: ID! name: String! }
  type ActorBot { id: ID name: String type: String! subType: String userDisplayName: String }
  type User {
    ${ENTITY}
    name: String! displayName: String! email: String! gitHubUserId: String
    app: Boolean! active: Boolean! admin: Boolean! isMe: Boolean!
  }
  type Team {
    ${ENTITY}
    key: String! name: String!
    states${list('WorkflowState')}
    labels${list('IssueLabel')}
    issues${list('Issue')}
    gitAutomationStates(${LIST}): GitAutomationStateConnection!
  }
  type GitAutomationState { ${ENTITY} event: GitAutomationStates! state: WorkflowState }
  type WorkflowState {
    ${ENTITY}
    name: String! type: String! color: String! description: String position: Float! team: Team!
    issues${list('Issue')}
  }
  type IssueLabel { ${ENTITY} name: String! color: String! description: String team: Team }
  type Project { ${ENTITY} name: String! description: String! content: String url: String! }
  type Issue {
    ${ENTITY}
    identifier: String! previousIdentifiers: [String!]! number: Float! url: String! branchName: String!
    title: String! description: String priority: Float! priorityLabel: String! trashed: Boolean
    startedAt: DateTime completedAt: DateTime canceledAt: DateTime
    team: Team! state: WorkflowState! project: Project parent: Issue assignee: User creator: User
    labelIds: [String!]! subIssueSortOrder: Float
    labels${list('IssueLabel')}
    children${list('Issue')}
    comments${list('Comment')}
    attachments${list('Attachment')}
    relations(${LIST}): IssueRelationConnection!
    inverseRelations(${LIST}): IssueRelationConnection!
    history(${LIST}): IssueHistoryConnection!
    stateHistory(${PAGE}): IssueStateSpanConnection!
  }
  type IssueStateSpan { id: ID! stateId: ID! state: WorkflowState startedAt: DateTime! endedAt: DateTime }
  type IssueHistory {
    ${ENTITY}
    issue: Issue! actor: User actorId: String botActor: ActorBot
    fromStateId: String toStateId: String fromState: WorkflowState toState: WorkflowState
    addedLabelIds: [String!] removedLabelIds: [String!] addedLabels: [IssueLabel!] removedLabels: [IssueLabel!]
    fromParentId: String toParentId: String fromDelegate: User toDelegate: User
  }
  type IssueRelation { ${ENTITY} type: String! issue: Issue! relatedIssue: Issue! }
  type Comment {
    ${ENTITY}
    body: String! url: String! editedAt: DateTime
    issue: Issue issueId: String parent: Comment parentId: String
    user: User botActor: ActorBot externalUser: ExternalUser
    children${list('Comment')}
  }
  type Attachment {
    ${ENTITY}
    url: String! title: String! subtitle: String metadata: JSONObject! sourceType: String
    issue: Issue! creator: User
  }
  ${CONNECTIONS.join('')}
  ${SUBSCRIPTIONS}
  ${FILTERS}
  ${MUTATIONS}
  ${sessionTypes(ENTITY, LIST)}
`;
