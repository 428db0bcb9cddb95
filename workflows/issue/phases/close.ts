import { ActivityFailure, CancellationScope, log } from '@temporalio/workflow';
import type { Landed } from '../../merge-queue/activities.ts';
import { explain, isFailedStep } from '../../shared/failures.ts';
import { isHostGone } from '../../shared/host.ts';
import type { Deployment, PullRequestFacts } from '../facts.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { awaitDeployment } from './deployment.ts';
import { orElse } from './or-else.ts';

type Merged = PullRequestFacts & { mergeCommit: string };

/** Nothing can interrupt the clean-up, so it does not wait long for a host that is away. */
const BRIEFLY = { patienceMs: 60_000 };

/** Reports a merge, whether Pawl or a person made it. A move ends the report, but not the clean-up. */
export async function close(issue: Issue): Promise<void> {
  const { pullRequest } = issue.situation;
  if (!pullRequest?.mergeCommit) throw new Overtaken();
  const merged = { ...pullRequest, mergeCommit: pullRequest.mergeCommit };
  const landed = await CancellationScope.nonCancellable(() => settle(issue, merged));
  try {
    await report(issue, merged, landed);
  } finally {
    await CancellationScope.nonCancellable(() => releaseWorkspace(issue));
  }
}

async function settle(issue: Issue, { number, head, mergeCommit }: Merged): Promise<Landed> {
  const { repo, branch } = issue.site;
  const commits: [string, string] = [head, mergeCommit];
  const asTested = await orElse(
    null,
    issue.merging('Compare what landed with what was tested').haveSameFiles({ repo, commits }),
  );
  const projectProblem = issue.record.foundation ? await initializeProject(issue, mergeCommit) : null;
  await orElse(
    null,
    issue.merging('Delete the branch').ensureBranchDeleted({ repo, number, branch, sha: head }),
  );
  return { asTested, projectProblem };
}

async function report(issue: Issue, pullRequest: Merged, landed: Landed): Promise<void> {
  const { repo } = issue.site;
  const key = (kind: string): string => `${issue.facts.id}:${kind}:${pullRequest.url}`;
  let production: string | null;
  let deployment: Deployment;
  try {
    await issue.assertUnmoved();
    ({ production } = await issue.merging('Name the production branch').readBranchNames({ repo }));
    deployment = await awaitDeployment(issue, pullRequest.mergeCommit, production === null);
  } catch (error) {
    // No closing comment will come, but someone has to hear of these.
    if (landed.asTested === false || landed.projectProblem !== null) {
      const notice = { kind: 'landing_faults', pullRequest, repo, landed } as const;
      await CancellationScope.nonCancellable(() => issue.mergeComment(key(notice.kind), notice));
    }
    throw error;
  }
  const notice = { kind: 'closing', pullRequest, record: issue.record, landed, deployment } as const;
  const comment = await issue.mergeComment(key(notice.kind), notice);
  await issue.moveTo(production === null ? 'merged' : 'mergedToDev', { closing_comment: comment.id });
}

/** Returns what went wrong, for the closing comment. */
async function initializeProject(issue: Issue, commit: string): Promise<string | null> {
  try {
    const request = { issueId: issue.facts.id, repo: issue.site.repo, commit };
    await issue.merging('Mark the Linear project as initialized').ensureProjectInitialized(request);
    return null;
  } catch (error) {
    if (!isFailedStep(error)) throw error;
    return explain(error);
  }
}

async function releaseWorkspace(issue: Issue): Promise<void> {
  if (issue.record.host === null) return;
  const request = { site: issue.site };
  try {
    await issue.atSite('quick', 'Remove the workspace', (host) => host.releaseWorkspace(request), BRIEFLY);
  } catch (error) {
    if (!(error instanceof ActivityFailure) && !isHostGone(error)) throw error;
    // The issue is merged. A folder left behind is no reason to say otherwise.
    log.warn('Could not remove the workspace', { branch: request.site.branch });
  }
}
