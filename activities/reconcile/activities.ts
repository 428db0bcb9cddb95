import type { Client } from '@temporalio/client';
import { requireIssueSetup } from '../../config/credentials.ts';
import type { Config } from '../../config/load.ts';
import type { Hint } from '../../workflows/issue/messages.ts';
import type { ReconcileActivities } from '../../workflows/reconcile/activities.ts';
import { pullRequestsChangedSince, stateOf } from '../github/pull-requests.ts';
import { type IssueContext, repoSettings } from '../issue/context.ts';
import { tellBranch } from '../issue/wake.ts';
import { sweepBranches } from '../merge-queue/watchers.ts';
import { sweepLinear } from './sweep-linear.ts';
import { createTold } from './told.ts';

const POLLING_INTERVAL_MS = 15_000;
const SAFETY_NET_INTERVAL_MS = 60_000;
const MAX_PAUSE_MS = 5000;
const CHECKS: Hint = { about: 'checks' };

export function reconcileInterval(config: Config): number {
  const { linearWebhookSecret, githubWebhookSecret } = requireIssueSetup(config);
  return (
    config.waits.reconcile ??
    (linearWebhookSecret && githubWebhookSecret ? SAFETY_NET_INTERVAL_MS : POLLING_INTERVAL_MS)
  );
}

export function createReconcileActivities(context: IssueContext, client: Client): ReconcileActivities {
  const { config, github } = context;
  const told = createTold();
  return {
    async readReconcilePolicy() {
      const intervalMs = reconcileInterval(config);
      return {
        repos: config.repos.map(({ repo }) => repo),
        intervalMs,
        pauseMs: Math.min(MAX_PAUSE_MS, Math.ceil(intervalMs / 4)),
        heartbeatMs: config.waits.heartbeat,
      };
    },

    sweepLinear: (last) => sweepLinear(context, client, told, last),

    async sweepRepo({ repo, cursor }) {
      const startedAt = github.now();
      const since = (cursor === null ? startedAt : Date.parse(cursor)) - config.waits.overlap;
      for await (const pull of pullRequestsChangedSince(github, repo, since)) {
        const hint: Hint = { about: 'pullRequest', state: stateOf(pull), head: pull.head.sha };
        await told.once(pull.html_url, hint, () => tellBranch(client, { repo, branch: pull.head.ref }, hint));
        // A review shows only in this time, which is in whole seconds: so it is told again once its second is over.
        const change = `${pull.html_url} ${pull.updated_at} ${startedAt > Date.parse(pull.updated_at) + 1000}`;
        await told.once(change, CHECKS, () => tellBranch(client, { repo, branch: pull.head.ref }, CHECKS));
      }
      await sweepBranches(github, client, told, repoSettings(config, repo));
      return new Date(startedAt).toISOString();
    },
  };
}
