import { z } from 'zod';
import type { LinearApi } from './api.ts';
import { allPages, pageOf } from './pages.ts';

const RESOURCES = ['Issue', 'Comment'];

const success = z.object({ success: z.literal(true) });
const subscription = z.object({
  id: z.string(),
  url: z.string().nullable(),
  secret: z.string().nullable(),
  enabled: z.boolean(),
  resourceTypes: z.array(z.string()),
  allPublicTeams: z.boolean(),
  team: z.object({ id: z.string() }).nullable(),
});

/** A webhook as it is registered in Linear. */
export type Subscription = z.output<typeof subscription>;

/** Only an admin may. */
export function listSubscriptions(api: LinearApi): Promise<Subscription[]> {
  const reply = z.object({ webhooks: pageOf(subscription) });
  return allPages(async (after) => (await api.send('Webhooks', { after }, reply)).webhooks);
}

export function missingResources({ resourceTypes }: Subscription): string[] {
  return RESOURCES.filter((type) => !resourceTypes.includes(type));
}

export function servesPawl(webhook: Subscription, secret: string): boolean {
  return webhook.enabled && webhook.secret === secret && missingResources(webhook).length === 0;
}

export async function ensureSubscription(
  api: LinearApi,
  { teamId, url, secret }: { teamId: string; url: string; secret: string },
  existing: Subscription | undefined,
): Promise<void> {
  const resourceTypes = [...new Set([...(existing?.resourceTypes ?? []), ...RESOURCES])];
  const input = { url, secret, resourceTypes, enabled: true };
  if (existing)
    await api.send('UpdateWebhook', { id: existing.id, input }, z.object({ webhookUpdate: success }));
  else {
    const variables = { input: { ...input, teamId, label: 'Pawl' } };
    await api.send('CreateWebhook', variables, z.object({ webhookCreate: success }));
  }
}
