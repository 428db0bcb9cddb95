import { moverInto } from '../approval.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { rest, restUntilMoved } from '../rest.ts';

/** While a product is uninitialized, only its foundation is built, and only from a plan that a person approved. */
export async function passProductGate(issue: Issue): Promise<void> {
  const { repo } = issue.site;
  const { id, isFoundation, span } = issue.facts;
  if (isFoundation) {
    if (await isPlanApproved(issue)) return issue.note({ foundation: true });
    await issue.mergeComment(`${id}:foundation_unapproved:${span}`, { kind: 'foundation_unapproved', repo });
    return rest(issue, 'plan_approval', 'Waiting for a person to approve the plan.', () => false);
  }

  const tip = await issue.merging('Read the product marker').findUninitialized({ repo });
  if (tip === null) return issue.note({ foundation: false });
  await issue.mergeComment(`${id}:product_uninitialized`, { kind: 'product_uninitialized', repo });
  try {
    await restUntilMoved(issue, 'product_uninitialized', "Waiting for the product's foundation to merge.", {
      tip,
    });
  } finally {
    // The issue never became Pawl's, so a person may have taken it on meanwhile. The router looks for that.
    if (issue.facts.record === null) issue.observer.memory.record = null;
  }
  throw new Overtaken();
}

async function isPlanApproved(issue: Issue): Promise<boolean> {
  const { situation, record } = issue;
  if (record.foundation) return true;
  // The section, or the marker, may have come after Pawl itself moved the issue on from its plan.
  if (record.moves.some(({ to, attempt }) => to === 'readyForBuild' && attempt === record.attempt))
    return false;
  const planned = situation.trail.findLast(({ status }) => status === 'planning')?.at ?? '';
  const mover = moverInto(situation, issue.facts.status, planned);
  return mover === null || !(await issue.observer.isApp(mover));
}
