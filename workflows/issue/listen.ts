import { sleep } from '@temporalio/workflow';
import { takeUp } from './attempt.ts';
import { checkHistoryOf, type Feedback, judgeReview } from './feedback.ts';
import type { Observer } from './observer.ts';
import type { Decision } from './route.ts';
import type { Claimed, Situation } from './situation.ts';

/** Completes a decision that depends on feedback, which costs calls and so is read only for these. */
export async function withFeedback(
  observer: Observer,
  situation: Situation,
  decision: Decision,
): Promise<Decision> {
  const wasWaiting = observer.listensFor === 'feedback';
  observer.listensFor = null;
  if (decision.do === 'revise') return reviseOrWait(observer, takeUp(situation), wasWaiting);
  const inReview = decision.do === 'wait' && decision.reason === 'review';
  if (!inReview && situation.issue.status !== 'readyToMerge') return decision;
  if (!inReview && decision.do !== 'merge') return decision;

  const { issue, record, pullRequest } = takeUp(situation);
  if (record.repo === null || pullRequest === null) return decision;
  const state = await observer.services('Read the reviews and checks').readReviewState({
    repo: record.repo,
    number: pullRequest.number,
    sha: pullRequest.head,
    handled: record.handled,
  });
  const clock = { now: Date.now(), pushedAt: record.validated?.at ?? 0, waits: issue.policy.waits };
  const verdict = judgeReview(state, checkHistoryOf(record.checks, pullRequest.head), clock);
  // Once it is approved, its checks are the merge's business.
  if (!inReview) return verdict.do === 'callRevision' ? verdict : decision;
  if (verdict.do !== 'wait') return verdict;
  observer.listensFor = 'checks';
  return { do: 'wait', reason: 'review', lookAgainIn: verdict.lookAgainIn };
}

async function reviseOrWait(observer: Observer, situation: Claimed, wasWaiting: boolean): Promise<Decision> {
  const { issue, record, pullRequest } = situation;
  if (record.revision !== null) return { do: 'revise', revision: record.revision };
  if (pullRequest === null) return { do: 'wait', reason: 'no_pull_request' };

  let feedback = await readFeedback(observer, situation);
  if (wasWaiting && feedback.ids.length > 0) {
    // Someone who moved first and types after is seldom done with one comment.
    await sleep(issue.policy.waits.feedback);
    feedback = await readFeedback(observer, situation);
  }
  const { toMend } = checkHistoryOf(record.checks, pullRequest.head);
  if (feedback.ids.length + toMend.length > 0)
    return { do: 'revise', revision: { ...feedback, checks: toMend } };
  if (issue.status === 'revising' && record.status === 'revising') return { do: 'handOff' };
  observer.listensFor = 'feedback';
  return { do: 'wait', reason: 'feedback' };
}

function readFeedback(observer: Observer, { issue, record }: Claimed): Promise<Feedback> {
  return observer.services('Read the feedback').readFeedback({
    issueId: issue.id,
    repo: record.repo ?? '',
    number: record.pullRequest?.number ?? 0,
    handled: record.handled,
  });
}
