import { ActivityFailure, isCancellation, log } from '@temporalio/workflow';
import type { Landed } from '../../merge-queue/activities.ts';
import { explain } from '../../shared/failures.ts';
import { isHostGone } from '../../shared/host.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { awaitDeployment, orElse } from './deployment.ts';

/** Reports a merge, whether Pawl or a person made it. */
export async function close(issue: Issue): Promise<void> {
  const { pullRequest } = issue.situation;
  if (!pullRequest?.mergeCommit) throw new Overtaken();
  const { number, head, mergeCommit, url } = pullRequest;
  const { repo, branch } = issue.site;
  const { production } = await issue.merging('Name the production branch').readBranchNames({ repo });

  const commits: [string, string] = [head, mergeCommit];
  const landed: Landed = {
    asTested: await orElse(
      null,
      issue.merging('Compare what landed with what was tested').haveSameFiles({ repo, commits }),
    ),
    projectProblem: issue.record.foundation ? await initializeProject(issue, mergeCommit) : null,
    deployment: await awaitDeployment(issue, mergeCommit, production === null),
  };
  await orElse(
    null,
    issue.merging('Delete the branch').ensureBranchDeleted({ repo, number, branch, sha: head }),
  );
  const notice = { kind: 'closing', pullRequest, record: issue.record, landed } as const;
  const comment = await issue.mergeComment(`${issue.facts.id}:closing:${url}`, notice);
  await issue.moveTo(production === null ? 'merged' : 'mergedToDev', { closing_comment: comment.id });
  await releaseWorkspace(issue);
}

/** Returns what went wrong, for the closing comment. */
async function initializeProject(issue: Issue, commit: string): Promise<string | null> {
  try {
    const request = { issueId: issue.facts.id, repo: issue.site.repo, commit };
    await issue.merging('Mark the Linear project as initialized').ensureProjectInitialized(request);
    return null;
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    return explain(error);
  }
}

async function releaseWorkspace(issue: Issue): Promise<void> {
  if (issue.record.host === null) return;
  const request = { site: issue.site };
  try {
    await issue.atSite('quick', 'Remove the workspace', (host) => host.releaseWorkspace(request));
  } catch (error) {
    if (!(error instanceof ActivityFailure) && !isHostGone(error)) throw error;
    // The issue is merged. A folder left behind is no reason to say otherwise.
    log.warn('Could not remove the workspace', { branch: request.site.branch });
  }
}
