import { Octokit } from '@octokit/rest';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { messageOf, permanent, transient } from '../failures.ts';

export type Parameters = Record<string, unknown> & { request?: { parseSuccessResponseBody: boolean } };

export interface Refusal {
  status: number;
  message: string;
}

export interface GitHubApi {
  /** `route` is Octokit's, such as `GET /repos/{owner}/{repo}`. Owner and repo are filled in from `repo`. */
  send<T>(repo: string, route: string, parameters: Parameters, reply: z.ZodType<T>): Promise<T>;
  /** As `send`, but these statuses are an answer and not a failure. */
  sendExpecting<T>(
    statuses: readonly number[],
    repo: string,
    route: string,
    parameters: Parameters,
    reply: z.ZodType<T>,
  ): Promise<{ value: T } | { refusal: Refusal }>;
  /** For what the REST API lacks. */
  graphql<T>(query: string, variables: Parameters, reply: z.ZodType<T>): Promise<T>;
  /** GitHub's clock, as far as its last reply told it. */
  now(): number;
  token(): Promise<string>;
}

const TIMEOUT_MS = 30_000;
const CACHE_BYTES = 16 * 1024 * 1024;

const refusedSchema = z.object({
  status: z.number(),
  response: z.object({ headers: z.record(z.string(), z.unknown()) }),
});

export function createGitHubApi({ apiUrl, token }: { apiUrl: string; token: string }): GitHubApi {
  const silent = (): void => {};
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const octokit = new Octokit({ baseUrl: apiUrl, auth: token, userAgent: 'pawl', log });
  // A reply of 304 costs no quota, which is what makes polling cheap.
  const replies = new LRUCache<string, { etag: string; json: string }>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ json }) => json.length + 1,
  });
  let clockOffset = 0;

  async function request(repo: string, route: string, parameters: Parameters): Promise<unknown> {
    const [owner, name] = repo.split('/');
    const cacheKey =
      route.startsWith('GET ') && !parameters.request ? JSON.stringify([repo, route, parameters]) : null;
    const cached = cacheKey === null ? undefined : replies.get(cacheKey);
    try {
      const { data, headers } = await octokit.request(route, {
        ...parameters,
        owner,
        repo: name,
        headers: cached ? { 'if-none-match': cached.etag } : {},
        request: { ...parameters.request, signal: AbortSignal.timeout(TIMEOUT_MS) },
      });
      clockOffset = Date.parse(headers.date ?? '') - Date.now() || 0;
      if (cacheKey !== null && headers.etag)
        replies.set(cacheKey, { etag: headers.etag, json: JSON.stringify(data) });
      return data;
    } catch (error) {
      if (cached && refusedSchema.safeParse(error).data?.status === 304) return JSON.parse(cached.json);
      throw error;
    }
  }

  const sendExpecting: GitHubApi['sendExpecting'] = async (statuses, repo, route, parameters, reply) => {
    try {
      return { value: reply.parse(await request(repo, route, parameters)) };
    } catch (error) {
      const refused = refusedSchema.safeParse(error).data;
      const message = messageOf(error);
      // A rate limit comes as a 403 too, and is never an answer.
      if (
        refused &&
        statuses.includes(refused.status) &&
        limitWait(refused.status, refused.response.headers, message) === null
      ) {
        return { refusal: { status: refused.status, message } };
      }
      throw failureOf(`${route} for ${repo}`, error);
    }
  };

  return {
    sendExpecting,
    async send(repo, route, parameters, reply) {
      try {
        return reply.parse(await request(repo, route, parameters));
      } catch (error) {
        throw failureOf(`${route} for ${repo}`, error);
      }
    },
    async graphql(query, variables, reply) {
      try {
        const request = { signal: AbortSignal.timeout(TIMEOUT_MS) };
        return reply.parse(await octokit.graphql(query, { ...variables, request }));
      } catch (error) {
        throw graphqlFailure(/\w+(?=\()/.exec(query)?.[0] ?? 'a GraphQL call', error);
      }
    },
    now: () => Date.now() + clockOffset,
    token: async () => token,
  };
}

/** GraphQL's errors come with HTTP 200. */
function graphqlFailure(call: string, error: unknown): Error {
  const refused = z.object({ errors: z.array(z.object({ message: z.string() })) }).safeParse(error).data;
  if (!refused) return failureOf(call, error);
  const message = refused.errors.map((each) => each.message).join(' ');
  return /rate limit|something went wrong/i.test(message)
    ? transient(`GitHub did not answer ${call}: ${message}`, 60_000)
    : permanent(`GitHub refused ${call}: ${message}`);
}

function failureOf(call: string, error: unknown): Error {
  if (error instanceof z.ZodError) {
    return permanent(
      `GitHub's reply to ${call} has a shape that Pawl does not know: ${z.prettifyError(error)}`,
    );
  }
  const message = messageOf(error);
  const refused = refusedSchema.safeParse(error).data;
  if (!refused || refused.status >= 500) return transient(`GitHub did not answer ${call}: ${message}`);
  const waitMs = limitWait(refused.status, refused.response.headers, message);
  if (waitMs !== null) return transient(`GitHub's rate limit is reached (${call}).`, waitMs);
  if (refused.status === 401)
    return permanent(`GitHub does not accept GITHUB_TOKEN (${message}). Replace the token.`);
  const rights = [403, 404].includes(refused.status)
    ? " Check the repo's name, and that GITHUB_TOKEN may write its contents and pull requests and read its checks and statuses. A classic token with the `repo` scope can."
    : '';
  return permanent(`GitHub refused ${call}: ${message}.${rights}`);
}

/** Null when the refusal is no rate limit. */
function limitWait(status: number, headers: Record<string, unknown>, message: string): number | null {
  if (status !== 403 && status !== 429) return null;
  if (Number(headers['retry-after']) > 0) return Number(headers['retry-after']) * 1000;
  const reset = Number(headers['x-ratelimit-reset']) * 1000;
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0) return Math.max(reset - Date.now(), 1000);
  return status === 429 || /rate limit/i.test(message) ? 60_000 : null;
}
