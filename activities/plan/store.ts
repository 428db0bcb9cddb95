import { join } from 'node:path';
import { z } from 'zod';
import type { Artifact, TaskResult } from '../../workflows/plan/result.ts';
import { permanent } from '../failures.ts';
import { runFolder } from '../runs/folder.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { removeFolder } from '../workspace/folders.ts';
import { type Plan, planSchema, withIds } from './format/schema.ts';

const artifacts = z.array(z.object({ path: z.string(), bytes: z.int(), sha256: z.string() }));
const startSchema = z.object({
  version: z.literal(1),
  key: z.string(),
  created: z.boolean(),
  force: z.boolean(),
  /** The plan's files that were in the workspace already. */
  present: z.array(z.string()),
});
const placedSchema = z.object({ version: z.literal(1), artifacts });
const endedSchema = z.object({
  version: z.literal(1),
  result: z.object({
    id: z.string(),
    status: z.enum(['completed', 'failed']),
    output: z.string().nullable(),
    failure: z.string().nullable(),
    artifacts,
    checks: z.array(
      z.object({
        path: z.string(),
        syntax: z.enum(['passed', 'not checked']),
        commands: z.array(z.string()),
      }),
    ),
  }),
});

/** How the run that has `key` found the workspace. */
export type Start = z.infer<typeof startSchema>;

/** What one plan has done in one workspace. It outlives a run, so that the next one need not start over. */
export interface PlanStore {
  /** Holds a folder for each task that is under way. */
  scratch: string;
  savedPlan(): Promise<Plan | null>;
  plan(): Promise<Plan>;
  savePlan(plan: Plan): Promise<void>;
  forgetPlan(): Promise<void>;
  start(): Promise<Start | null>;
  saveStart(start: Start): Promise<void>;
  resultOf(task: number): Promise<TaskResult | null>;
  saveResult(task: number, result: TaskResult): Promise<void>;
  dropResult(task: number): Promise<void>;
  /** Every version of a file that these tasks have put in the workspace, or were about to. */
  placedBy(tasks: readonly number[]): Promise<Artifact[]>;
  notePlacing(task: number, files: readonly Artifact[]): Promise<void>;
  forgetTasks(): Promise<void>;
}

export function openPlanStore(dataDir: string, runId: string): PlanStore {
  const folder = runFolder(dataDir, runId);
  const [planFile, startFile] = [join(folder, 'plan.json'), join(folder, 'start.json')];
  const savedPlan = (): Promise<Plan | null> => readStored(planFile, planSchema.transform(withIds));
  const fileOf = (task: number, what: string): string => join(folder, 'tasks', `${task}.${what}.json`);

  async function placedBy(tasks: readonly number[]): Promise<Artifact[]> {
    const all: Artifact[] = [];
    for (const task of new Set(tasks))
      all.push(...((await readStored(fileOf(task, 'placed'), placedSchema))?.artifacts ?? []));
    return all;
  }

  return {
    scratch: join(folder, 'scratch'),
    savedPlan,
    async plan() {
      const plan = await savedPlan();
      if (plan === null) throw permanent(`${planFile} is gone. Run the command again.`);
      return plan;
    },
    savePlan: (plan) => writeStored(planFile, { ...plan, version: 1 }),
    forgetPlan: () => removeFolder(planFile),
    start: () => readStored(startFile, startSchema),
    saveStart: (start) => writeStored(startFile, start),
    resultOf: async (task) => (await readStored(fileOf(task, 'result'), endedSchema))?.result ?? null,
    saveResult: (task, result) => writeStored(fileOf(task, 'result'), { version: 1, result }),
    dropResult: (task) => removeFolder(fileOf(task, 'result')),
    placedBy,
    notePlacing: async (task, files) =>
      writeStored(fileOf(task, 'placed'), { version: 1, artifacts: [...(await placedBy([task])), ...files] }),
    forgetTasks: () => removeFolder(join(folder, 'tasks')),
  };
}

/** A plan that has completed starts afresh, and what it wrote counts as the user's from then on. */
export async function hasCompleted(store: PlanStore, plan: Plan): Promise<boolean> {
  for (const task of plan.tasks.keys())
    if ((await store.resultOf(task))?.status !== 'completed') return false;
  return true;
}
