import type { Shortfall } from './gate.ts';
import type { Decision } from './route.ts';
import type { Situation } from './situation.ts';

/** A decision in words, for the Web UI, `pawl status` and `pawl start --dry-run`. */
export function describeDecision(decision: Decision, situation: Situation): string {
  switch (decision.do) {
    case 'plan':
      return 'Planning.';
    case 'reroute':
      return 'Sending it to planning: it needs a plan and has none.';
    case 'build':
      return 'Building.';
    case 'handOff':
      return 'Handing the pull request over for review.';
    case 'revise':
      return decision.revision ? 'Revising.' : 'Revising, once there is feedback.';
    case 'callRevision':
      return 'A reviewer on GitHub has requested changes.';
    case 'answerChecks':
      return `Checks are red: ${decision.checks.failed.join(', ')}.`;
    case 'sendBack':
      return 'Sending it back to review: nobody has approved this commit.';
    case 'merge':
      return 'Merging.';
    case 'close':
      return 'Closing: the pull request is merged.';
    case 'promote':
      return 'Following the merge to production.';
    case 'block':
      return `Moving it to Blocked (${decision.blocker.reason}).`;
    case 'wait':
    case 'leave':
      return decision.reason === 'held'
        ? describeHold(decision.shortfall)
        : describeRest(decision.reason, situation, 'url' in decision ? decision.url : undefined);
  }
}

export function reasonOf(decision: Decision): string {
  if (decision.do === 'block') return decision.blocker.reason;
  return 'reason' in decision
    ? decision.reason
    : decision.do.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function describeHold({ unmet, roles }: Shortfall): string {
  const moves = roles.map(({ role, to }) => `a move to ${to} by the role ${role}`);
  return `Held by the team's rules. Waiting for: ${[...unmet, ...moves].join('; ')}.`;
}

function describeRest(
  reason: Exclude<Extract<Decision, { do: 'wait' | 'leave' }>['reason'], 'held'>,
  { issue, record }: Situation,
  url?: string,
): string {
  const start = `\`pawl start ${issue.key}`;
  const cause = record?.blockedBy ? ` (${record.blockedBy}; see the last comment)` : '';
  return {
    blocked_by_issue: `Waiting for ${issue.openBlockers.join(', ')} to be completed or canceled.`,
    plan_approval: 'Waiting for a person to read the plan and move the issue on to the build.',
    review: `Waiting for a person's review in ${issue.statusName}.`,
    feedback: 'Waiting for feedback: a comment in Linear, or a review or comment on GitHub.',
    blocked: `Waiting for a person to move it to a ready status${cause}.`,
    set_aside: `Waiting for a person to move it from ${issue.statusName} to a ready status. The work is kept.`,
    stopped: `Stopped. Waiting for ${start}\` or a person's move.`,
    out_of_scope: 'Waiting: the issue is outside the labels and projects that `linear.only` names.',
    foreign_pull_request: `Leaving it alone: it has someone else's open pull request, ${url}. Once that is closed, run ${start}\`.`,
    no_pull_request: 'Waiting for a person to move it to a ready status: there is no pull request yet.',
    already_merged:
      'Its pull request is merged. Waiting for a person to move it to a ready status for more work.',
    record_unreadable:
      "Pawl's attachment on the issue is damaged or from a newer Pawl. Upgrade, or remove it.",
    done: `Finished in ${issue.statusName}.`,
    not_ours: `Nothing to do in ${issue.statusName}: nobody has handed this issue to Pawl.`,
    other_installation: `Another installation of Pawl owns it. ${start} --take-over\` takes it.`,
  }[reason];
}
