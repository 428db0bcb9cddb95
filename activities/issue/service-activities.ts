import type { ServiceActivities } from '../../workflows/issue/activities.ts';
import { createOpenPulls } from '../github/open-pulls.ts';
import { ensurePullRequest, readPullRequest } from '../github/pull-requests.ts';
import { ensureRerun } from '../github/red-checks.ts';
import { type IssueContext, repoSettings } from './context.ts';
import { countedChecks } from './counted-checks.ts';
import { readFacts } from './facts.ts';
import { readFeedback, requestsChanges } from './feedback.ts';
import { findForeignPullRequest } from './foreign-pull-request.ts';
import { readGitHubEvidence } from './github-evidence.ts';
import { ensureMove, ensureRecord } from './moves.ts';
import { post } from './post.ts';
import type { ReviewReads } from './review-reads.ts';
import { pullRequestTitle } from './templates.ts';
import { commentFor, pullRequestBody } from './wording/comments.ts';

export function createServiceActivities(context: IssueContext, reviewReads: ReviewReads): ServiceActivities {
  const { config, github, redactor } = context;
  const openPulls = createOpenPulls(github, config.waits.overlap);
  return {
    readIssue: ({ issueId, planCommentId }) => readFacts(context, issueId, planCommentId),
    ensureMove: (request) => ensureMove(context, request),
    ensureRecord: (request) => ensureRecord(context, request),
    ensureComment: (request) =>
      post(context, request, (audience) => commentFor(request.issue, request.notice, audience)),
    findForeignPullRequest: (request) => findForeignPullRequest(context, request, openPulls),
    readPullRequest: async ({ repo, number }) => readPullRequest(github, repoSettings(config, repo), number),
    ensurePullRequest: async ({ site, delivery }) =>
      ensurePullRequest(github, repoSettings(config, site.repo), {
        branch: site.branch,
        head: delivery.changes.head,
        title: redactor.redact(pullRequestTitle(config, site)),
        body: redactor.redact(pullRequestBody(site.issue, delivery)),
      }),
    readChecks: ({ repo, sha }) => countedChecks(context, repo, sha),
    readBaseChecks: async ({ repo }) => countedChecks(context, repo, repoSettings(config, repo).baseBranch),
    ensureRerun: async ({ repo, sha, ids }) => ensureRerun(github, repoSettings(config, repo).repo, sha, ids),
    readReviewState: ({ repo, number, sha, handled }) =>
      reviewReads.note({ repo, number, sha }, async () => ({
        checks: await countedChecks(context, repo, sha),
        requestsChanges: await requestsChanges(context, { repo, number }, handled),
      })),
    readFeedback: async ({ issueId, repo, number, handled }) =>
      readFeedback(context, issueId, { repo: repoSettings(config, repo).repo, number }, handled),
    readGitHubEvidence: (request) => readGitHubEvidence(context, request),
  };
}
