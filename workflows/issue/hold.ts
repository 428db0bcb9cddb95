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
  memory.hold = { place, to, since: Date.now() };
}

/** Work that was held is not begun again until the rules are met, or the issue or its commit has changed. */
export async function unlessHeld(
  observer: Observer,
  situation: Situation,
  decision: Decision,
): Promise<Decision> {
  const { memory } = observer;
  if (memory.hold?.place === placeOf(situation, decision)) {
    const { to } = memory.hold;
    const verdict = await observer.checkRules(takeUp(situation), to);
    if ('shortfall' in verdict) return { do: 'wait', reason: 'held', to, shortfall: verdict.shortfall };
  }
  memory.hold = null;
  return decision;
}

/** How long until a held issue looks again unasked. The looks thin out, so a preview that never comes costs little. */
export function nextLook({ memory, issue }: Observer, decision: Decision): number | null {
  if (!('shortfall' in decision) || !decision.shortfall.polls || !memory.hold || !issue) return null;
  const { checksPoll, checks } = issue.policy.waits;
  return Math.max(checksPoll, Math.min(checks, Math.round((Date.now() - memory.hold.since) / 10)));
}

function placeOf({ issue, pullRequest }: Situation, decision: Decision): string {
  return [decision.do, issue.span, pullRequest?.head ?? 'none'].join(':');
}
