import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { appRefused, failureOf, refusedOf } from './errors.ts';
import { type App, createOctokit, deadline } from './octokit.ts';
import { paged } from './pages.ts';
import { type ListedRepo, listedRepoSchema } from './repo-setup.ts';

const installationsReply = z.array(z.object({ id: z.number(), suspended_at: z.string().nullish() }));
const reposReply = z
  .object({ repositories: z.array(listedRepoSchema) })
  .transform(({ repositories }) => repositories);

/** The repos of every installation. `GitHubApi` cannot tell, since each of its tokens reaches one repo. */
export async function* installedRepos(apiUrl: string, app: App): AsyncIterable<ListedRepo> {
  const asApp = createOctokit(apiUrl, app);
  try {
    for await (const { id, suspended_at: suspendedAt } of list(
      asApp,
      'GET /app/installations',
      installationsReply,
    )) {
      if (!suspendedAt)
        yield* list(createOctokit(apiUrl, app, id), 'GET /installation/repositories', reposReply);
    }
  } catch (error) {
    const refused = refusedOf(error);
    throw refused && [401, 404].includes(refused.status)
      ? appRefused(refused)
      : failureOf("the list of the app's repos", error, 'the GitHub App');
  }
}

function list<T>(octokit: Octokit, route: string, reply: z.ZodType<T[]>): AsyncIterable<T> {
  return paged(async (page) =>
    reply.parse((await octokit.request(route, { ...page, request: deadline() })).data),
  );
}
