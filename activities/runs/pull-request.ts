import { z } from 'zod';
import type { PullRequestFacts } from '../../workflows/issue/facts.ts';
import type { GitHubApi } from '../github/api.ts';
import { ensurePullRequest, readPullRequestText, type Target } from '../github/pull-requests.ts';

/** A run's pull request is described by its report, so the description follows the branch. */
export async function ensureReportedPullRequest(
  api: GitHubApi,
  target: Target,
  wanted: Parameters<typeof ensurePullRequest>[2],
): Promise<PullRequestFacts> {
  const pull = await ensurePullRequest(api, target, wanted);
  const [{ repo }, { number }, { body }] = [target, pull, wanted];
  if (pull.state === 'open' && (await readPullRequestText(api, { repo, number })).body !== body)
    await api.send(
      repo,
      'PATCH /repos/{owner}/{repo}/pulls/{pull_number}',
      { pull_number: number, body },
      z.unknown(),
    );
  return pull;
}
