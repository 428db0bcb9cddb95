import type { Standing } from '../../merge-queue/activities.ts';
import type { Redness } from '../../merge-queue/repair.ts';
import type { CommandFailure } from '../../shared/validation.ts';
import { OWN_VALIDATION } from '../feedback.ts';
import type { Issue } from '../issue.ts';
import { type Step, waitFor } from '../merge-gate.ts';
import { findRedBase } from './red-base.ts';
import { isRunningAgain } from './red-checks.ts';
import { bringInBase, repairRed } from './repair.ts';

/** Where no check is known to run the tests, Pawl's own `validate` on the very commit stands in. */
export async function validateHead(issue: Issue, standing: Standing): Promise<Step> {
  const { head } = standing.pullRequest;
  const failure = await validate(issue, head, 'Validate the head');
  if (failure) return answerRed(issue, standing, { failure });
  issue.note({ validated: { sha: head, at: issue.record.validated?.at ?? 0 } });
  return null;
}

async function validate(issue: Issue, commit: string, summary: string): Promise<CommandFailure | null> {
  const request = { site: issue.site, commit };
  const { validation } = await issue.attend(() =>
    issue.atSite('commands', summary, (host) => host.validateCommit(request), { urgent: true }),
  );
  return validation.failure;
}

/** Finds whose fault a red head is: the base's, the approved change's, or that of the two together. */
export async function answerRed(issue: Issue, standing: Standing, red: Redness): Promise<Step> {
  const { pullRequest, base, checks } = standing;
  const { head } = pullRequest;
  if (await isRunningAgain(issue, checks)) return waitFor('the red checks to run again');

  const onBase = await findRedBase(issue, base.held, checks.failed);
  if (onBase !== null) return 'why' in onBase && base.held !== base.tip ? bringInBase(issue, head) : onBase;

  const approved = issue.record.handoffs.at(-1)?.sha ?? head;
  // A repair merges with no review, so it is only for what the base broke.
  if (approved !== head && !(await isRedAlone(issue, approved, red)))
    return repairRed(issue, { head, base: base.held, red, approved });
  return { why: 'red', checkIds: 'failure' in red ? [OWN_VALIDATION] : checks.failedIds };
}

/** Whether the approved commit fails too, without what the base has brought in since. */
async function isRedAlone(issue: Issue, approved: string, red: Redness): Promise<boolean> {
  if ('failure' in red) return (await validate(issue, approved, 'Validate the approved commit')) !== null;
  const request = { repo: issue.site.repo, sha: approved, names: red.checks };
  return (await issue.merging("Read the approved commit's checks").judgeChecks(request)) === 'red';
}
