import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { keyRefused } from '../failures.ts';
import { failureOf, refusedOf } from './errors.ts';
import { paged } from './pages.ts';
import { type ListedRepo, listedRepoSchema } from './repo-setup.ts';

const installationsReply = z.array(z.object({ id: z.number(), suspended_at: z.string().nullish() }));
const reposReply = z.object({ repositories: z.array(listedRepoSchema) });

/** The repos of every installation. `GitHubApi` cannot tell, since each of its tokens reaches one repo. */
export async function* installedRepos(
  apiUrl: string,
  { id, privateKey }: { id: string; privateKey: string },
): AsyncIterable<ListedRepo> {
  const silent = (): void => {};
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const read = async (route: string, page: object, installationId?: number): Promise<unknown> => {
    const auth = { appId: id, privateKey, ...(installationId && { installationId }) };
    const app = new Octokit({ baseUrl: apiUrl, userAgent: 'pawl', log, authStrategy: createAppAuth, auth });
    return (await app.request(route, { ...page, request: { signal: AbortSignal.timeout(30_000) } })).data;
  };
  try {
    const installations = paged(async (page) =>
      installationsReply.parse(await read('GET /app/installations', page)),
    );
    for await (const { id: each, suspended_at: suspendedAt } of installations) {
      if (suspendedAt) continue;
      yield* paged(
        async (page) =>
          reposReply.parse(await read('GET /installation/repositories', page, each)).repositories,
      );
    }
  } catch (error) {
    const { status = 0, message } = refusedOf(error) ?? {};
    throw [401, 404].includes(status)
      ? keyRefused(
          `GitHub does not accept GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY (${message}). Replace them.`,
        )
      : failureOf("the list of the app's repos", error, 'the GitHub App');
  }
}
