import { goesForward } from '../../lifecycle/lifecycle.ts';
import type { Deployment } from '../facts.ts';
import { ISSUE_LIFECYCLE } from '../lifecycle.ts';
import { withHandoff } from '../record.ts';
import { isBeforePullRequest, isRevision } from '../status.ts';
import { identify, type Refused } from './approval.ts';
import {
  type Claimed,
  lookUp,
  type Next,
  note,
  sayOnce,
  type View,
  wait,
  waitingSince,
  type WithPullRequest,
  withRecord,
} from './decision.ts';
import { moveTo, unlessHeld } from './move.ts';
import { hasDelivered } from './route.ts';

/** Gives the pull request's head to the reviewers: after a build or a revision, and after anyone else's push. */
export function handOff(view: WithPullRequest): Next {
  const { pendingHandoff: pending, handoffs, validated } = view.record;
  const { head } = view.pullRequest;
  const { delivery } = view.state;
  if (pending?.sha === head && delivery?.changes.head === head) {
    const { lastCommentAt } = view.issue;
    const isFirst = handoffs.length === 0 && pending.revision === null;
    const hasUnreadComment =
      isFirst && lastCommentAt !== null && lastCommentAt >= (view.record.handled.builtAt ?? '');
    const post = (preview: Deployment): Next => ({
      do: 'postHandoff',
      key: pending.key,
      pending,
      delivery: { ...delivery, preview, hasUnreadComment },
    });
    return unlessHeld(view, 'pmReview') ?? withDeployment(view, head, false, post);
  }
  const last = handoffs.at(-1);
  const lacksValidation = validated?.sha !== head && goesForward(ISSUE_LIFECYCLE, view.phase, 'pmReview');
  if (!pending && last?.sha === head && !lacksValidation) return moveTo(view, 'pmReview');
  return { do: 'validatePush', key: `after ${last?.commentId}`, commit: head };
}

/**
 * A pending handoff that Pawl is no longer about to post may have been posted already, and read. Before anything
 * else, the record learns which it is. Either way, the handoff before it no longer counts.
 */
export function settleHandoff({ record }: View, view: Claimed): Next | null {
  const { phase, pullRequest, details, state } = view;
  const pending = record?.pendingHandoff;
  if (!record || !pending || pending.wasMissed) return null;
  const isAtHand =
    pullRequest?.state === 'open' &&
    [pullRequest.head, state.delivery?.changes.head].every((sha) => sha === pending.sha);
  if (isAtHand && (hasDelivered(view) || !(isBeforePullRequest(phase) || isRevision(phase)))) return null;

  const { key } = pending;
  const comment = details.findComment;
  if (comment === undefined) return lookUp('findComment', { key });
  if (comment !== null) return note(key, { record: withHandoff(record, pending, comment), delivery: null });
  return note(key, { record: { ...record, pendingHandoff: { ...pending, wasMissed: true } } });
}

/** Undoes a move towards the merge that no approval stands behind. */
export function sendBack(view: Claimed, { refusal, backTo: to, request }: Refused): Next {
  const { id, span } = view.issue;
  const first =
    identify(view, request) ?? sayOnce(view, `${id}:sent_back:${span}`, { kind: 'sent_back', refusal, to });
  return first ?? moveTo(withRecord(view, { approval: null, mergingSince: null }), to);
}

/** Gives the host `waits.preview` to deploy a commit. That it does not, or that GitHub will not say, stops nothing. */
export function withDeployment(
  view: Claimed,
  sha: string,
  inProduction: boolean,
  next: (deployment: Deployment) => Next,
): Next {
  const { preview, checksPoll } = view.issue.policy.waits;
  const found = view.details.findDeployment;
  if (found === undefined)
    return lookUp('findDeployment', { repo: view.record.repo ?? '', sha, inProduction });
  const { key, since } = waitingSince(view, `deployment:${sha}`);
  if (found !== 'missing' || view.now >= since + preview) return next(found);
  const detail = `Waiting for a deployment of ${sha.slice(0, 7)}.`;
  return wait(detail, { key, wakeOn: ['checks'], pollMs: checksPoll, until: since + preview });
}
