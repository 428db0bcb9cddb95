const MORE = 'pageInfo { hasNextPage endCursor }';

/** What `pawl init` and `pawl doctor` send, and no workflow does. They are part of `OPERATIONS`. */
export const SETUP_OPERATIONS = {
  Viewer: `query Viewer { viewer { name app admin } organization { name } }`,

  TeamStatuses: `query TeamStatuses($teamId: ID!, $after: String) {
    workflowStates(first: 250, after: $after, filter: { team: { id: { eq: $teamId } } }) {
      nodes { id name type position } ${MORE}
    }
  }`,

  Projects: `query Projects($after: String) {
    projects(first: 250, after: $after) { nodes { name } ${MORE} }
  }`,

  TeamLabels: `query TeamLabels($teamId: ID!, $after: String) {
    issueLabels(
      first: 250, after: $after
      filter: { or: [{ team: { id: { eq: $teamId } } }, { team: { null: true } }] }
    ) { nodes { name } ${MORE} }
  }`,

  GitAutomations: `query GitAutomations($teamId: String!) {
    team(id: $teamId) { gitAutomationStates(first: 100) { nodes { event state { id name } } } }
  }`,

  IssuesInStatus: `query IssuesInStatus($stateId: ID!, $after: String) {
    issues(first: 250, after: $after, filter: { state: { id: { eq: $stateId } } }) { nodes { id } ${MORE} }
  }`,

  CreateStatus: `mutation CreateStatus($input: WorkflowStateCreateInput!) {
    workflowStateCreate(input: $input) { success }
  }`,

  CreateLabel: `mutation CreateLabel($input: IssueLabelCreateInput!) { issueLabelCreate(input: $input) { success } }`,

  Webhooks: `query Webhooks($after: String) {
    webhooks(first: 100, after: $after) {
      nodes { id url secret enabled resourceTypes allPublicTeams team { id } } ${MORE}
    }
  }`,

  CreateWebhook: `mutation CreateWebhook($input: WebhookCreateInput!) { webhookCreate(input: $input) { success } }`,

  UpdateWebhook: `mutation UpdateWebhook($id: String!, $input: WebhookUpdateInput!) {
    webhookUpdate(id: $id, input: $input) { success }
  }`,

  AttachmentsAt: `query AttachmentsAt($id: String!, $url: String!) {
    issue(id: $id) { attachments(first: 10, filter: { url: { eq: $url } }) { nodes { id metadata } } }
  }`,

  DeleteAttachment: `mutation DeleteAttachment($id: String!) { attachmentDelete(id: $id) { success } }`,

  DeleteComment: `mutation DeleteComment($id: String!) { commentDelete(id: $id) { success } }`,
} satisfies Record<string, string>;
