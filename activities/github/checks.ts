import { z } from 'zod';
import type { ChecksFacts } from '../../workflows/issue/facts.ts';
import type { GitHubApi } from './api.ts';
import { paged } from './pages.ts';

const COMMIT = 'GET /repos/{owner}/{repo}/commits/{ref}';
const PASSING = new Set(['success', 'neutral', 'skipped']);
const MAX_NAMES = 20;

const runsReply = z.object({
  check_runs: z.array(z.object({ name: z.string(), status: z.string(), conclusion: z.string().nullable() })),
});
// The combined state is not used: GitHub reports "pending" when a commit has no statuses at all.
const statusesReply = z.object({ statuses: z.array(z.object({ context: z.string(), state: z.string() })) });

export async function readChecks(api: GitHubApi, repo: string, ref: string): Promise<ChecksFacts> {
  const checks: { name: string; result: string }[] = [];
  const runs = paged(
    async (page) => (await api.send(repo, `${COMMIT}/check-runs`, { ref, ...page }, runsReply)).check_runs,
  );
  for await (const { name, status, conclusion } of runs) {
    checks.push({ name, result: status === 'completed' ? (conclusion ?? 'failure') : 'pending' });
  }
  const statuses = paged(
    async (page) => (await api.send(repo, `${COMMIT}/status`, { ref, ...page }, statusesReply)).statuses,
  );
  for await (const { context, state } of statuses) checks.push({ name: context, result: state });

  const namesWhere = (test: (result: string) => boolean): string[] =>
    checks
      .filter(({ result }) => test(result))
      .slice(0, MAX_NAMES)
      .map(({ name }) => name);
  return {
    total: checks.length,
    pending: namesWhere((result) => result === 'pending'),
    failed: namesWhere((result) => result !== 'pending' && !PASSING.has(result)),
  };
}
