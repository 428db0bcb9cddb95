import type { Delivery } from '../activities.ts';
import type { Deployment } from '../facts.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { orElse } from './or-else.ts';

/** Gives way to a push, or to the end of the pull request: nobody should be asked to review what is gone. */
export async function withPreview(issue: Issue, delivery: Delivery): Promise<Delivery> {
  const { head } = delivery.changes;
  // For a moment after Pawl's own push, the pull request still shows the head before it.
  let shown = issue.situation.pullRequest?.head;
  const preview = await awaitDeployment(issue, head, false, () => {
    const { pullRequest } = issue.situation;
    if (pullRequest?.state !== 'open' || ![head, shown].includes(pullRequest.head)) throw new Overtaken();
    shown = pullRequest.head;
  });
  return { ...delivery, preview };
}

/** Gives the host `waits.preview` to deploy a commit. That it does not, or that GitHub will not say, stops nothing. */
export async function awaitDeployment(
  issue: Issue,
  sha: string,
  inProduction: boolean,
  assertStillWanted?: () => void,
): Promise<Deployment> {
  const { observer } = issue;
  const { policy } = issue.facts;
  const deadline = Date.now() + policy.waits.preview;
  const request = { repo: issue.site.repo, sha, inProduction };
  for (;;) {
    const found = await orElse('missing', issue.merging('Look for a deployment').findDeployment(request));
    if (found !== 'missing' || Date.now() >= deadline) return found;
    issue.show(`Waiting for a deployment of ${sha.slice(0, 7)}.`);
    await observer.awaitChecks(Math.min(policy.waits.checksPoll, deadline - Date.now()));
    await issue.assertUnmoved();
    assertStillWanted?.();
  }
}
