import { z } from 'zod';
import type { GitHubApi } from './api.ts';
import { paged } from './pages.ts';

const HOOKS = '/repos/{owner}/{repo}/hooks';
const EVENTS = [
  'pull_request',
  'pull_request_review',
  'pull_request_review_comment',
  'issue_comment',
  'push',
  'check_run',
  'status',
  'deployment_status',
];

const hookSchema = z.object({
  id: z.number(),
  active: z.boolean(),
  events: z.array(z.string()),
  config: z.object({ url: z.string(), content_type: z.string(), secret: z.string() }).partial(),
});
export type Hook = z.output<typeof hookSchema>;

/** `forbidden` where the key may not manage the repo's webhooks. */
export async function listHooks(api: GitHubApi, repo: string): Promise<Hook[] | 'forbidden'> {
  const allowed = await api.sendExpecting([403, 404], repo, `GET ${HOOKS}`, { per_page: 1 }, z.unknown());
  if ('refusal' in allowed) return 'forbidden';
  const hooks: Hook[] = [];
  for await (const hook of paged((page) => api.send(repo, `GET ${HOOKS}`, page, z.array(hookSchema))))
    hooks.push(hook);
  return hooks;
}

export async function findHook(
  api: GitHubApi,
  repo: string,
  url: string,
): Promise<Hook | 'forbidden' | null> {
  const hooks = await listHooks(api, repo);
  return hooks === 'forbidden' ? hooks : (hooks.find(({ config }) => config.url === url) ?? null);
}

export function missingEvents({ events }: Hook): string[] {
  return events.includes('*') ? [] : EVENTS.filter((event) => !events.includes(event));
}

/** GitHub tells only that a hook has a secret, and not which. */
export function servesPawl(hook: Hook): boolean {
  const { active, config } = hook;
  return (
    active && missingEvents(hook).length === 0 && config.content_type === 'json' && Boolean(config.secret)
  );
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
