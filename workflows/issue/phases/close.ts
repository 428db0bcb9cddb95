import { ActivityFailure, log } from '@temporalio/workflow';
import { isHostGone } from '../../shared/host.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

/** Reports a merge, whether Pawl or a person made it. */
export async function close(issue: Issue): Promise<void> {
  const { pullRequest, record } = issue.situation;
  if (pullRequest === null) throw new Overtaken();
  const comment = await issue.comment(`${issue.facts.id}:closing:${pullRequest.url}`, {
    kind: 'closing',
    pullRequest,
    record,
  });
  await issue.moveTo('merged', { closing_comment: comment.id });
  await releaseWorkspace(issue);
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
