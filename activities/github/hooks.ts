import { z } from 'zod';
import type { GitHubApi } from './api.ts';
import { paged } from './pages.ts';

const HOOKS = '/repos/{owner}/{repo}/hooks';
const EVENTS = ['pull_request', 'pull_request_review', 'push', 'check_run', 'status', 'deployment_status'];

const hookSchema = z.object({
  id: z.number(),
  active: z.boolean(),
  events: z.array(z.string()),
  config: z.object({ url: z.string(), content_type: z.string(), secret: z.string() }).partial(),
});
export type Hook = z.output<typeof hookSchema>;

/** `forbidden` where the key may not manage the repo's webhooks. */
export async function findHook(
  api: GitHubApi,
  repo: string,
  url: string,
): Promise<Hook | 'forbidden' | null> {
  const allowed = await api.sendExpecting([403, 404], repo, `GET ${HOOKS}`, { per_page: 1 }, z.unknown());
  if ('refusal' in allowed) return 'forbidden';
  for await (const hook of paged((page) => api.send(repo, `GET ${HOOKS}`, page, z.array(hookSchema))))
    if (hook.config.url === url) return hook;
  return null;
}

/** GitHub tells only that a hook has a secret, and not which. */
export function servesPawl({ active, events, config }: Hook): boolean {
  const hasEvents = events.includes('*') || EVENTS.every((event) => events.includes(event));
  return active && hasEvents && config.content_type === 'json' && Boolean(config.secret);
}

export async function ensureHook(
  api: GitHubApi,
  { repo, url, secret }: { repo: string; url: string; secret: string },
  existing: Hook | null,
): Promise<void> {
  const events = [...new Set([...(existing?.events ?? []), ...EVENTS])];
  const hook = { active: true, events, config: { url, secret, content_type: 'json' } };
  if (existing)
    await api.send(repo, `PATCH ${HOOKS}/{hook_id}`, { ...hook, hook_id: existing.id }, hookSchema);
  else await api.send(repo, `POST ${HOOKS}`, hook, hookSchema);
}
