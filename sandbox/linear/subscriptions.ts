import { invalidArgument } from './errors.ts';
import { type ById, type Session, succeeded } from './queries.ts';
import type { Subscription } from './records.ts';
import type { View } from './views.ts';

type Input = Partial<Subscription> & Pick<Subscription, 'url' | 'resourceTypes'>;

export const SUBSCRIPTIONS = `
  extend type Query {
    webhooks(after: String, before: String, first: Int, last: Int): WebhookConnection!
  }
  extend type Mutation {
    webhookCreate(input: WebhookCreateInput!): WebhookPayload!
    webhookUpdate(id: String!, input: WebhookUpdateInput!): WebhookPayload!
  }
  type Webhook {
    id: ID! url: String label: String secret: String
    enabled: Boolean! allPublicTeams: Boolean! resourceTypes: [String!]! team: Team
  }
  type WebhookConnection { nodes: [Webhook!]! pageInfo: PageInfo! }
  type WebhookPayload { success: Boolean! lastSyncId: Float! webhook: Webhook! }
  input WebhookCreateInput {
    id: String url: String! teamId: String allPublicTeams: Boolean label: String secret: String
    enabled: Boolean = true resourceTypes: [String!]!
  }
  input WebhookUpdateInput { url: String label: String secret: String enabled: Boolean resourceTypes: [String!] }
`;

/** The query and the two mutations. */
export function subscriptionFields({ store, views }: Session): View {
  const table = store.subscriptions;
  const view = (row: Subscription): View => ({
    ...row,
    team: () => row.teamId && views.team(store.teams.get(row.teamId)),
  });
  return {
    webhooks: () => table.where().map(view),
    webhookCreate({ input }: { input: Input }) {
      if (!URL.canParse(input.url)) throw invalidArgument('url must be a URL address.');
      if (!input.teamId && !input.allPublicTeams) throw invalidArgument('Give teamId or allPublicTeams.');
      const teamId = input.teamId ? store.team(input.teamId).id : null;
      const defaults = { label: null, secret: null, enabled: true, allPublicTeams: false };
      return succeeded(store, { webhook: view(table.insert({ ...defaults, ...input, teamId }, input.id)) });
    },
    webhookUpdate: ({ id, input }: ById & { input: Partial<Subscription> }) =>
      succeeded(store, { webhook: view(table.update(id, input)) }),
  };
}
