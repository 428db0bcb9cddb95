import { z } from 'zod';
import { messageOf, transient } from '../failures.ts';
import type { GitHubApi } from './api.ts';
import { deadline } from './octokit.ts';

const PULLS = '/repos/{owner}/{repo}/pulls';

/**
 * Sends the first request of a push, which changes nothing. The API's `permissions` are those of the token's
 * owner, and a fine-grained token or an app may have fewer.
 */
export async function mayPush(cloneUrl: string, token: string): Promise<boolean> {
  const authorization = `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
  const response = await fetch(`${cloneUrl}/info/refs?service=git-receive-pack`, {
    headers: { authorization },
    redirect: 'manual',
    ...deadline(),
  }).catch((error: unknown) => {
    throw transient(`${cloneUrl} did not answer: ${messageOf(error)}`);
  });
  await response.body?.cancel();
  if (response.ok || [401, 403, 404].includes(response.status)) return response.ok;
  throw transient(`${cloneUrl} answered HTTP ${response.status}.`);
}

export async function mayReadPullRequests(api: GitHubApi, repo: string): Promise<boolean> {
  return 'value' in (await api.sendExpecting([403, 404], repo, `GET ${PULLS}`, { per_page: 1 }, z.unknown()));
}

/** A branch cannot be pulled into itself, and GitHub says so only to a key that may open pull requests. */
export async function mayOpenPullRequests(api: GitHubApi, repo: string, branch: string): Promise<boolean> {
  const impossible = { title: 'pawl doctor', head: branch, base: branch };
  const reply = await api.sendExpecting([403, 404, 422], repo, `POST ${PULLS}`, impossible, z.unknown());
  return 'refusal' in reply && reply.refusal.status === 422;
}
