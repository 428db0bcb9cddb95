import { z } from 'zod';
import type { RepoSource } from '../workspace/remote.ts';
import type { GitHubApi } from './api.ts';

const repoReply = z.object({ clone_url: z.string() });

/** Where git finds each repo. GitHub is asked once for each. */
export function createRepoSources(api: GitHubApi): (repo: string) => Promise<RepoSource> {
  const urls = new Map<string, string>();
  const ask = async (repo: string): Promise<string> =>
    (await api.send(repo, 'GET /repos/{owner}/{repo}', {}, repoReply)).clone_url;
  return async (repo) => {
    const url = urls.get(repo) ?? (await ask(repo));
    urls.set(repo, url);
    return { name: repo, url, token: () => api.token(repo), checkToken: () => ask(repo) };
  };
}
