import type { Delivery } from '../activities.ts';
import type { Deployment } from '../facts.ts';
import type { Issue } from '../issue.ts';
import { orElse } from './or-else.ts';

export async function withPreview(issue: Issue, delivery: Delivery): Promise<Delivery> {
  return { ...delivery, preview: await awaitDeployment(issue, delivery.changes.head, false) };
}

/** Gives the host `waits.preview` to deploy a commit. That it does not, or that GitHub will not say, stops nothing. */
export async function awaitDeployment(issue: Issue, sha: string, inProduction: boolean): Promise<Deployment> {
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
  }
}
