import { takeUp } from './attempt.ts';
import type { Held } from './interruptions.ts';
import type { Issue } from './issue.ts';
import type { Observer } from './observer.ts';
import type { Decision, Work } from './route.ts';
import type { Situation } from './situation.ts';

/** Keeps the issue where it is, and says once for this stay and this commit what is missing. */
export async function hold(issue: Issue, work: Work, { to, shortfall }: Held): Promise<void> {
  const { memory } = issue.observer;
  const place = placeOf(issue.situation, work);
  // The wait for checks has not begun, and a hold is no failure to get on.
  issue.note({ mergingSince: null });
  memory.turnsInPlace = 0;
  // Before its first move the issue is not Pawl's, and a person may still take it on.
  if (issue.record.moves.length > 0) await issue.save();
  await issue.comment(`${issue.facts.id}:held:${place}`, { kind: 'held', to, shortfall });
  memory.hold = { place, to, since: shortfall.polls ? Date.now() : null };
}

/** Work that was held is not begun again until the rules are met, or the issue or its commit has changed. */
export async function unlessHeld(
  observer: Observer,
  situation: Situation,
  decision: Decision,
): Promise<Decision> {
  const { memory } = observer;
  const held = memory.hold;
  if (held?.place === placeOf(situation, decision)) {
    const verdict = await observer.checkRules(takeUp(situation), held.to);
    if ('shortfall' in verdict) {
      const { shortfall } = verdict;
      // Time spent waiting for a person does not count against a machine.
      held.since = shortfall.polls ? (held.since ?? Date.now()) : null;
      if (held.since === null || Date.now() < held.since + situation.issue.policy.waits.checks)
        return { do: 'wait', reason: 'held', to: held.to, shortfall };
      return { do: 'block', blocker: { reason: 'evidence_timed_out', unmet: shortfall.unmet } };
    }
  }
  memory.hold = null;
  return decision;
}

/** How long until a held issue looks again unasked. The looks thin out, so a preview that never comes costs little. */
export function nextLook({ memory, issue }: Observer, decision: Decision): number | null {
  const since = memory.hold?.since;
  if (!('shortfall' in decision) || !since || !issue) return null;
  const { checksPoll, checks } = issue.policy.waits;
  const waited = Date.now() - since;
  return Math.max(checksPoll, Math.min(checks - waited, Math.round(waited / 10)));
}

function placeOf({ issue, pullRequest }: Situation, decision: Decision): string {
  return [decision.do, issue.span, pullRequest?.head ?? 'none'].join(':');
}
