import type { GitHubApi } from './api.ts';
import { type ListedPull, listPullRequests, pullRequestsChangedSince } from './pull-requests.ts';

export type OpenPulls = (repo: string) => Promise<ListedPull[]>;

interface Known {
  /** By GitHub's clock. */
  asOf: number;
  open: Map<number, ListedPull>;
}

/** After so long, what changed may be more than what is open. */
const STALE_MS = 24 * 60 * 60_000;

/** Reads the whole list once, and then only what changed, so a look costs one request however many are open. */
export function createOpenPulls(api: GitHubApi, overlapMs: number): OpenPulls {
  const repos = new Map<string, Known>();
  return async (repo) => {
    const asOf = api.now();
    const last = repos.get(repo);
    const known = last && asOf - last.asOf < STALE_MS ? last : null;
    // A copy, so that of two looks at once neither undoes what the other saw.
    const open = new Map(known?.open);
    const pulls = known
      ? pullRequestsChangedSince(api, repo, known.asOf - overlapMs)
      : listPullRequests(api, repo, { state: 'open' });
    for await (const pull of pulls) {
      if (pull.state === 'open') open.set(pull.number, pull);
      else open.delete(pull.number);
    }
    repos.set(repo, { asOf, open });
    return [...open.values()];
  };
}
