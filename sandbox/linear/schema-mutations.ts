const RESULT = 'success: Boolean! lastSyncId: Float!';
const ISSUE = `title: String description: String priority: Int stateId: String labelIds: [String!]
  projectId: String parentId: String assigneeId: String subIssueSortOrder: Float`;

export const MUTATIONS = `
  type Mutation {
    issueCreate(input: IssueCreateInput!): IssuePayload!
    issueUpdate(id: String!, input: IssueUpdateInput!): IssuePayload!
    issueAddLabel(id: String!, labelId: String!): IssuePayload!
    issueRemoveLabel(id: String!, labelId: String!): IssuePayload!
    issueArchive(id: String!, trash: Boolean): IssueArchivePayload!
    issueUnarchive(id: String!): IssueArchivePayload!
    issueDelete(id: String!, permanentlyDelete: Boolean): IssueArchivePayload!
    issueRelationCreate(input: IssueRelationCreateInput!): IssueRelationPayload!
    issueRelationDelete(id: String!): DeletePayload!
    commentCreate(input: CommentCreateInput!): CommentPayload!
    commentUpdate(id: String!, input: CommentUpdateInput!): CommentPayload!
    commentDelete(id: String!): DeletePayload!
    attachmentCreate(input: AttachmentCreateInput!): AttachmentPayload!
    attachmentDelete(id: String!): DeletePayload!
    fileUpload(contentType: String!, filename: String!, size: Int!): UploadPayload!
    issueLabelCreate(input: IssueLabelCreateInput!): IssueLabelPayload!
    projectCreate(input: ProjectCreateInput!): ProjectPayload!
    projectUpdate(id: String!, input: ProjectUpdateInput!): ProjectPayload!
    workflowStateCreate(input: WorkflowStateCreateInput!): WorkflowStatePayload!
    workflowStateUpdate(id: String!, input: WorkflowStateUpdateInput!): WorkflowStatePayload!
    workflowStateArchive(id: String!): WorkflowStateArchivePayload!
    teamCreate(input: TeamCreateInput!, copySettingsFromTeamId: String): TeamPayload!
  }

  enum IssueRelationType { blocks duplicate related similar }
  input IssueCreateInput { id: String teamId: String! ${ISSUE} }
  input IssueUpdateInput { teamId: String ${ISSUE} addedLabelIds: [String!] removedLabelIds: [String!] }
  input IssueRelationCreateInput { id: String issueId: String! relatedIssueId: String! type: IssueRelationType! }
  input CommentCreateInput { id: String issueId: String parentId: String body: String }
  input CommentUpdateInput { body: String }
  input AttachmentCreateInput {
    id: String issueId: String! url: String! title: String! subtitle: String metadata: JSONObject
  }
  input IssueLabelCreateInput { id: String name: String! color: String description: String teamId: String }
  input ProjectCreateInput { id: String name: String! teamIds: [String!]! description: String content: String }
  input ProjectUpdateInput { name: String description: String content: String }
  input WorkflowStateCreateInput {
    id: String teamId: String! name: String! type: String! color: String! description: String position: Float
  }
  input WorkflowStateUpdateInput { name: String color: String description: String position: Float }
  input TeamCreateInput { id: String name: String! key: String }

  type DeletePayload { ${RESULT} entityId: String! }
  type IssuePayload { ${RESULT} issue: Issue }
  type IssueArchivePayload { ${RESULT} entity: Issue }
  type IssueRelationPayload { ${RESULT} issueRelation: IssueRelation! }
  type CommentPayload { ${RESULT} comment: Comment! }
  type AttachmentPayload { ${RESULT} attachment: Attachment! }
  type UploadPayload { ${RESULT} uploadFile: UploadFile }
  type UploadFile {
    assetUrl: String! uploadUrl: String! contentType: String! filename: String! size: Int! headers: [UploadFileHeader!]!
  }
  type UploadFileHeader { key: String! value: String! }
  type IssueLabelPayload { ${RESULT} issueLabel: IssueLabel! }
  type ProjectPayload { ${RESULT} project: Project }
  type WorkflowStatePayload { ${RESULT} workflowState: WorkflowState! }
  type WorkflowStateArchivePayload { ${RESULT} entity: WorkflowState }
  type TeamPayload { ${RESULT} team: Team }
`;
