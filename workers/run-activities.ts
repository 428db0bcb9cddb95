import { createHygieneActivities } from '../activities/hygiene/activities.ts';
import { createPlanActivities } from '../activities/plan/activities.ts';
import { createProdifyActivities } from '../activities/prodify/activities.ts';
import type { RunContext } from '../activities/runs/context.ts';

/** One line for each kind of run. A command's own workers and those of `pawl up` both register them all. */
const FACTORIES: ((context: RunContext) => object)[] = [
  createHygieneActivities,
  createProdifyActivities,
  createPlanActivities,
];

export function createRunActivities(context: RunContext): object {
  return joinActivities(FACTORIES.map((create) => create(context)));
}

/** Temporal knows an activity by its name alone, so a second of one name would silently replace the first. */
export function joinActivities(groups: readonly object[]): object {
  const names = groups.flatMap((group) => Object.keys(group));
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw new Error(`Two activities are named ${repeated}.`);
  return Object.fromEntries(groups.flatMap((group) => Object.entries(group)));
}
