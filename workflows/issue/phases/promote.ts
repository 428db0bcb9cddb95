import { explain, isFailedStep, lacksKey } from '../../shared/failures.ts';
import type { Issue } from '../issue.ts';
import { rest, restUntilMoved } from '../rest.ts';
import { awaitDeployment } from './deployment.ts';

/** From Merged to Dev on to Merged / Deployed, once production has the change. */
export async function followToProduction(issue: Issue): Promise<void> {
  try {
    await promote(issue);
  } catch (error) {
    if (!isFailedStep(error) || lacksKey(error)) throw error;
    // What is merged is never moved to Blocked. A push to production is a reason to try again.
    await restUntilMoved(
      issue,
      'promotion',
      `${explain(error)} Once that is mended, run \`pawl start ${issue.facts.key}\`.`,
      {
        tip: issue.observer.branchNews?.tip ?? null,
      },
    );
  }
}

async function promote(issue: Issue): Promise<void> {
  if (issue.situation.pullRequest === null) await issue.observer.lookAtPullRequest();
  const { pullRequest } = issue.situation;
  if (!pullRequest?.mergeCommit)
    return rest(issue, 'set_aside', 'Waiting for a person: its pull request is not merged.', () => false);

  const { repo } = issue.site;
  const { base, production } = await issue.merging('Name the production branch').readBranchNames({ repo });
  const { tip, promotion } = await issue
    .merging('Look for the change in production')
    .findPromotion({ repo, commit: pullRequest.mergeCommit });
  if (promotion === null)
    return restUntilMoved(
      issue,
      'promotion',
      `Waiting for its merge commit to reach ${production ?? base}.`,
      { tip },
    );

  const deployment = await awaitDeployment(issue, promotion.commit, true);
  const notice = { kind: 'promoted', pullRequest, repo, promotion, deployment } as const;
  const comment = await issue.mergeComment(`${issue.facts.id}:promoted:${pullRequest.url}`, notice);
  await issue.moveTo('merged', { closing_comment: comment.id, production_commit: promotion.commit });
}
