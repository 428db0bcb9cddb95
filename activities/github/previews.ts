import { z } from 'zod';
import { sameName } from '../../config/names.ts';
import type { RepoSettings } from '../../config/schema.ts';
import type { GitHubApi } from './api.ts';

const DEPLOYMENTS = 'GET /repos/{owner}/{repo}/deployments';
const STATUSES = `${DEPLOYMENTS}/{deployment_id}/statuses`;
/** GitHub lists the newest first, and each deployment costs a request. */
const MAX_DEPLOYMENTS = 10;

const deploymentsReply = z.array(
  z.object({ id: z.number(), environment: z.string(), creator: z.object({ login: z.string() }).nullable() }),
);
const statusesReply = z.array(z.object({ state: z.string(), environment_url: z.string().nullish() }));
const webUrl = z.url({ protocol: /^https?$/ }).max(500);

/**
 * The URL of a live preview of exactly this commit, or null while there is none. Vercel's comment on a pull
 * request is not used: its link follows the branch, so it may show an earlier commit.
 */
export async function findPreview(
  api: GitHubApi,
  { repo, previewProvider }: Pick<RepoSettings, 'repo' | 'previewProvider'>,
  sha: string,
  { inProduction = false }: { inProduction?: boolean } = {},
): Promise<string | null> {
  if (previewProvider === 'none') return null;
  const deployments = (await api.send(repo, DEPLOYMENTS, { sha, per_page: 100 }, deploymentsReply))
    .filter(({ creator }) => previewProvider !== 'vercel' || creator?.login === 'vercel[bot]')
    // A fast-forward brings a commit to production with its preview still listed.
    .filter(({ environment }) => !inProduction || !/^(preview|staging|dev)/i.test(environment))
    .slice(0, MAX_DEPLOYMENTS);
  for (const { id } of deployments) {
    const [latest] = await api.send(repo, STATUSES, { deployment_id: id, per_page: 1 }, statusesReply);
    const url = webUrl.safeParse(latest?.environment_url);
    if (latest?.state === 'success' && url.success) return new URL(url.data).href;
  }
  return null;
}

/** How the newest deployment of a commit to each of these environments ended. One that has not is left out. */
export async function readDeploymentEnds(
  api: GitHubApi,
  repo: string,
  sha: string,
  environments: readonly string[],
): Promise<Map<string, 'succeeded' | 'failed'>> {
  const ends = new Map<string, 'succeeded' | 'failed'>();
  if (environments.length === 0) return ends;
  const deployments = await api.send(repo, DEPLOYMENTS, { sha, per_page: 100 }, deploymentsReply);
  for (const name of new Set(environments)) {
    const newest = deployments.find(({ environment }) => sameName(environment, name));
    if (!newest) continue;
    const statuses = await api.send(repo, STATUSES, { deployment_id: newest.id }, statusesReply);
    // A deployment that succeeded turns inactive once another commit takes its place.
    const state = statuses.find((status) => status.state !== 'inactive')?.state;
    if (state === 'success') ends.set(name, 'succeeded');
    else if (state === 'failure' || state === 'error') ends.set(name, 'failed');
  }
  return ends;
}
