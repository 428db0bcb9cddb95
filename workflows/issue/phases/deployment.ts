import { ActivityFailure, isCancellation, log } from '@temporalio/workflow';
import { explain } from '../../shared/failures.ts';
import type { Delivery } from '../activities.ts';
import type { Deployment } from '../facts.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

export async function withPreview(issue: Issue, delivery: Delivery): Promise<Delivery> {
  return { ...delivery, preview: await awaitDeployment(issue, delivery.changes.head, false) };
}

/** Gives the host `waits.preview` to deploy a commit. That it does not, or that GitHub will not say, stops nothing. */
export async function awaitDeployment(issue: Issue, sha: string, inProduction: boolean): Promise<Deployment> {
  const { observer } = issue;
  const { span, policy } = issue.facts;
  const deadline = Date.now() + policy.waits.preview;
  const request = { repo: issue.site.repo, sha, inProduction };
  for (;;) {
    const found = await orElse('missing', issue.merging('Look for a deployment').findDeployment(request));
    if (found !== 'missing' || Date.now() >= deadline) return found;
    issue.show(`Waiting for a deployment of ${sha.slice(0, 7)}.`);
    await observer.awaitChecks(Math.min(policy.waits.checksPoll, deadline - Date.now()));
    if (observer.hasNews) await observer.look();
    if (issue.facts.span !== span) throw new Overtaken();
  }
}

/** For a step that a report can do without. */
export async function orElse<T, const F>(fallback: F, step: Promise<T>): Promise<T | F> {
  try {
    return await step;
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    log.warn('A step failed, and the issue goes on without it', { cause: explain(error) });
    return fallback;
  }
}
