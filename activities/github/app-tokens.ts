import { z } from 'zod';
import { keyRefused } from '../failures.ts';
import type { Grant } from '../identity/key.ts';
import { appRefused, failureOf, refusedOf } from './errors.ts';
import { type App, createOctokit, deadline } from './octokit.ts';

const installationReply = z.object({ id: z.number() });
const tokenReply = z.object({ token: z.string().min(1), expires_at: z.iso.datetime({ offset: true }) });

/** Fetches tokens that each reach one repo. The installation is looked up each time, since a new one has a new id. */
export function installationTokens(apiUrl: string, app: App): (repo: string) => Promise<Grant> {
  const asApp = createOctokit(apiUrl, app);
  return async (fullName) => {
    const [owner = '', repo = ''] = fullName.split('/');
    const request = deadline();
    try {
      const found = await asApp.request('GET /repos/{owner}/{repo}/installation', { owner, repo, request });
      const { data, headers } = await asApp.request(
        'POST /app/installations/{installation_id}/access_tokens',
        {
          installation_id: installationReply.parse(found.data).id,
          repositories: [repo],
          request,
        },
      );
      const { token, expires_at: expiresAt } = tokenReply.parse(data);
      // By GitHub's own clock, since ours may be off.
      return { token, lifetimeMs: Date.parse(expiresAt) - (Date.parse(headers.date ?? '') || Date.now()) };
    } catch (error) {
      throw tokenFailure(fullName, error);
    }
  };
}

function tokenFailure(repo: string, error: unknown): Error {
  const refused = refusedOf(error);
  if (refused?.status === 401) return appRefused(refused);
  if (refused?.waitMs === null && [403, 404, 422].includes(refused.status)) {
    return keyRefused(
      `The GitHub App has no access to ${repo} (${refused.message}). Check the repo's name and GITHUB_APP_ID, and install the app there.`,
    );
  }
  return failureOf(`the request for a token for ${repo}`, error, 'the GitHub App');
}
