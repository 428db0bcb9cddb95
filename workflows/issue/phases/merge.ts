import { workflowInfo } from '@temporalio/workflow';
import { judgeApproval } from '../approval.ts';
import type { PullRequestFacts } from '../facts.ts';
import { NeedsPerson, Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { gateMerge, type MergeGate } from '../merge-gate.ts';
import type { Approval } from '../record.ts';
import { unlessPaused } from './paused-merge.ts';
import { sendToRevision } from './revise.ts';

export async function merge(issue: Issue, approval: Approval): Promise<void> {
  issue.note({ approval, mergingSince: issue.record.mergingSince ?? Date.now() });
  await issue.moveTo('merging');
  const { observer } = issue;

  // A long wait hands back to the main loop, which continues as new. The deadline is in the record.
  while (!workflowInfo().continueAsNewSuggested) {
    const gate = await checkGate(issue, approval);
    if (gate.do === 'revise') return sendToRevision(issue, gate.checks);
    if (gate.do === 'block') throw new NeedsPerson(gate.blocker);
    if (gate.do === 'merge' && (await tryMerge(issue, approval))) return;

    issue.show(`Waiting for ${gate.do === 'wait' ? gate.for : 'GitHub to accept the merge'}.`);
    await observer.awaitChecks(issue.facts.policy.waits.checksPoll);
    observer.memory.turnsInPlace = 0;
    if (observer.hasNews) await issue.confirm();
    else await observer.lookAtPullRequest();
  }
}

async function checkGate(issue: Issue, approval: Approval): Promise<MergeGate> {
  const pullRequest = approvedPullRequest(issue, approval);
  const checks = await issue
    .services('Read the checks')
    .readChecks({ repo: issue.site.repo, sha: approval.sha });
  const justPushed = Date.now() < (issue.record.validated?.at ?? 0) + issue.facts.policy.waits.checksGrace;
  return gateMerge(pullRequest, checks, { justPushed, pastDeadline: isPastDeadline(issue) });
}

async function tryMerge(issue: Issue, approval: Approval): Promise<boolean> {
  await issue.confirm();
  const { number, mergeability } = approvedPullRequest(issue, approval);
  if (mergeability !== 'ready') return false;
  // An approval on GitHub may have been withdrawn while the checks ran.
  await issue.requireRules('merging');
  const request = { repo: issue.site.repo, number, sha: approval.sha };
  const result = await unlessPaused(
    issue,
    issue.services(`Merge ${approval.sha.slice(0, 7)}`).ensureMerged(request),
  );
  if (result.outcome === 'refused') throw new NeedsPerson({ reason: 'merge_refused', detail: result.detail });
  if (result.outcome === 'look_again' && isPastDeadline(issue)) {
    throw new NeedsPerson({
      reason: 'merge_refused',
      detail: 'The branch or its base changed at every try.',
    });
  }
  if (result.outcome === 'merged') await issue.observer.lookAtPullRequest();
  return issue.situation.pullRequest?.state === 'merged';
}

function approvedPullRequest({ situation }: Issue, approval: Approval): PullRequestFacts {
  const { pullRequest } = situation;
  const stands = judgeApproval(situation).approval?.sha === approval.sha;
  if (!stands || pullRequest?.state !== 'open' || pullRequest.head !== approval.sha) throw new Overtaken();
  return pullRequest;
}

function isPastDeadline({ record, facts }: Issue): boolean {
  return Date.now() > (record.mergingSince ?? Date.now()) + facts.policy.waits.checks;
}
