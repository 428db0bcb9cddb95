import { z } from 'zod';
import { json } from '../http.ts';
import type { CommitStatus } from './records.ts';
import { ApiError, commitOf, found, paged, type Routes } from './route.ts';
import { checkRunShape, timestamp } from './shapes.ts';

const NewStatus = z.object({
  state: z.enum(['error', 'failure', 'pending', 'success']),
  context: z.string().default('default'),
  description: z.string().nullable().default(null),
  target_url: z.string().nullable().default(null),
});

export const CHECK_ROUTES: Routes = {
  async 'GET /commits/{ref}/check-runs'(context) {
    const { repo, url } = context;
    const runs = repo.latestCheckRuns(await commitOf(context)).map((run) => checkRunShape(repo, run));
    return paged(url, runs, (page) => ({ total_count: runs.length, check_runs: page }));
  },

  async 'GET /commits/{ref}/status'(context) {
    const sha = await commitOf(context);
    const statuses = context.repo.latestStatuses(sha);
    const state = combinedState(statuses);
    return paged(context.url, statuses, (page) => ({
      state,
      sha,
      total_count: statuses.length,
      statuses: page,
    }));
  },

  'POST /actions/runs/{run_id}/rerun-failed-jobs'({ hub, repo, account, params }) {
    const { sha, branch } = found(repo.checkRuns.find(({ id }) => id === Number(params.run_id)));
    if (!repo.latestCheckRuns(sha)[0]?.result) throw new ApiError(403, 'This workflow is already running');
    hub.startCi(repo, branch, sha, account.user);
    return json(201, {});
  },

  'GET /actions/jobs/{job_id}/logs'({ repo, params }) {
    const { log, at } = found(repo.checkRuns.find(({ id }) => id === Number(params.job_id))?.result);
    const body = log.replaceAll(/^/gm, `${new Date(at).toISOString()} `);
    return { status: 200, headers: { 'content-type': 'text/plain' }, body };
  },

  async 'POST /statuses/{sha}'(context) {
    const { hub, repo, account, input } = context;
    const sha = await commitOf(context);
    const now = timestamp();
    const status = { ...NewStatus.parse(input), id: hub.nextId(), sha, created_at: now, updated_at: now };
    repo.statuses.push(status);
    const branches = repo.branchesAt(sha).map((name) => ({ name, commit: { sha } }));
    hub.announce(repo, account.user, 'status', sha, { ...status, name: repo.fullName, branches });
    return json(201, { ...status, creator: account.user });
  },
};

function combinedState(statuses: CommitStatus[]): string {
  if (statuses.some(({ state }) => state === 'error' || state === 'failure')) return 'failure';
  // GitHub reports "pending" when a commit has no statuses at all.
  return statuses.length > 0 && statuses.every(({ state }) => state === 'success') ? 'success' : 'pending';
}
