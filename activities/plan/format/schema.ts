import { posix } from 'node:path';
import { z } from 'zod';
import { listOf, oneOf, text } from '../../../config/values.ts';

/** The `agentic` gem saves an empty text where it has nothing to say. */
const words = z.preprocess((value) => (value === '' ? undefined : value), text.optional());

const id = text.refine(
  (name) => name.length <= 100 && !/\p{Control}/u.test(name),
  'must be one line of at most 100 characters',
);

const fileName = text.transform((name) => posix.normalize(name));
const asSpec = (entry: unknown): unknown => (typeof entry === 'string' ? { name: entry } : entry);

const spec = z.preprocess(
  asSpec,
  z.strictObject({ name: fileName, type: words, description: words, verify: words }),
);

const task = z.strictObject({
  id: id.optional(),
  description: text,
  agent: z.strictObject({ name: words, description: words, instructions: words }).optional(),
  input: z.unknown().optional(),
  depends_on: listOf(text).default([]),
  needs: z.record(z.string(), text).default({}),
  on_failure: oneOf(['skip_dependents', 'continue']).optional(),
  artifact_specs: listOf(spec).default([]),
});

export const planSchema = z.strictObject({
  version: z.literal([1, '1'], 'must be 1. A higher version needs a newer Pawl').optional(),
  goal: words,
  written_by: oneOf(['model', 'person']).optional(),
  workspace: words,
  tasks: z.array(task).min(1, 'must hold at least one task'),
  expected_answer: z
    .strictObject({ format: words, sections: listOf(words).default([]), length: words })
    .optional(),
});

const taskOutline = z.object({
  id: text.optional().catch(undefined),
  description: text.catch(''),
  depends_on: listOf(text).catch([]),
  needs: z.record(z.string(), text).catch({}),
  artifact_specs: listOf(z.preprocess(asSpec, z.object({ name: fileName }))).catch([]),
});

/** What can be made out of a plan with faults of form, so that its other faults are told with them. */
export const outlineSchema = z
  .object({ workspace: words.catch(undefined), tasks: z.array(taskOutline.catch(taskOutline.parse({}))) })
  .catch({ workspace: undefined, tasks: [] });

export type Written = z.output<typeof planSchema>;

export type ArtifactSpec = z.output<typeof spec>;
export type Task = Written['tasks'][number] & { id: string };
export type Plan = Omit<Written, 'tasks'> & { tasks: Task[] };

/** A task without an id is named for its place, as `task-3`. */
export function withIds(plan: Written): Plan {
  const taken = new Set(plan.tasks.map((one) => one.id));
  const freeId = (name: string): string => (taken.has(name) ? freeId(`${name}_`) : name);
  const tasks = plan.tasks.map(({ id: given, ...rest }, index) => ({
    id: given ?? freeId(`task-${index + 1}`),
    ...rest,
  }));
  return { ...plan, tasks };
}

export function makesFiles(plan: Plan): boolean {
  return plan.tasks.some(({ artifact_specs }) => artifact_specs.length > 0);
}
