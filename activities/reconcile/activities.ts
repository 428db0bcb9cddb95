import type { Client } from '@temporalio/client';
import { requireIssueSetup } from '../../config/credentials.ts';
import type { Config } from '../../config/load.ts';
import type { Hint } from '../../workflows/issue/messages.ts';
import type { ReconcileActivities } from '../../workflows/reconcile/activities.ts';
import { pullRequestsChangedSince, stateOf } from '../github/pull-requests.ts';
import { type IssueContext, repoSettings } from '../issue/context.ts';
import { isSecondOver, type ReviewReads } from '../issue/review-reads.ts';
import { tellBranch } from '../issue/wake.ts';
import { pacePolls } from '../linear/limits.ts';
import { sweepBranches } from './branch-watchers.ts';
import { sweepLinear } from './sweep-linear.ts';
import { createTold } from './told.ts';

const POLLING_INTERVAL_MS = 15_000;
const SAFETY_NET_INTERVAL_MS = 60_000;
const MAX_PAUSE_MS = 5000;
const WORDS: Hint = { about: 'words' };

export function reconcileInterval(config: Config): number {
  const { linearWebhookSecret, githubWebhookSecret } = requireIssueSetup(config);
  return (
    config.waits.reconcile ??
    (linearWebhookSecret && githubWebhookSecret ? SAFETY_NET_INTERVAL_MS : POLLING_INTERVAL_MS)
  );
}

export function createReconcileActivities(
  context: IssueContext,
  client: Client,
  reviewReads: ReviewReads,
): ReconcileActivities {
  const { config, github } = context;
  const told = createTold();
  const paced = pacePolls(context.linear);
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

    // A pass that is left out keeps the cursor, so the next one finds its changes.
    sweepLinear: async (last) => (await paced(() => sweepLinear(context, client, told, last))) ?? last,

    async sweepRepo({ repo, cursor }) {
      const startedAt = github.now();
      const since = (cursor === null ? startedAt : Date.parse(cursor)) - config.waits.overlap;
      for await (const pull of pullRequestsChangedSince(github, repo, since)) {
        // Most changes are Pawl's own. Word of one would replay the workflow, and have it read the same again.
        const isKnown = reviewReads.cover({ repo, number: pull.number, sha: pull.head.sha }, pull.updated_at);
        if (isKnown && stateOf(pull) === 'open') continue;
        const hint: Hint = { about: 'pullRequest', state: stateOf(pull), head: pull.head.sha };
        // A review shows only in this time, so it is told again once its second is over.
        const change = `${pull.html_url} ${pull.updated_at} ${isSecondOver(pull.updated_at, startedAt)}`;
        await told.once(change, hint, () => tellBranch(client, { repo, branch: pull.head.ref }, hint, WORDS));
      }
      await sweepBranches(github, client, told, repoSettings(config, repo));
      return new Date(startedAt).toISOString();
    },
  };
}
