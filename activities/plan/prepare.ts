import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Execution, Prepared } from '../../workflows/plan/activities.ts';
import type { PlanEvent } from '../../workflows/plan/events.ts';
import type { Artifact } from '../../workflows/plan/result.ts';
import { type GraphNode, inOrder } from '../../workflows/plan/schedule.ts';
import type { RunContext } from '../runs/context.ts';
import { emitEvent } from '../runs/events.ts';
import { removeFolder } from '../workspace/folders.ts';
import { isIntact } from './files/place.ts';
import { claimsOf } from './format/faults.ts';
import { graphOf } from './format/graph.ts';
import type { Plan } from './format/schema.ts';
import { hasCompleted, openPlanStore, type PlanStore } from './store.ts';

export async function preparePlan(context: RunContext, execution: Execution): Promise<Prepared> {
  const { runId, workspace } = execution;
  const store = openPlanStore(context.config.dataDir, runId);
  const plan = await store.plan();
  const graph = graphOf(plan.tasks);
  const tell = (event: PlanEvent): void => emitEvent(context, runId, event);

  await removeFolder(store.scratch);
  if (await hasCompleted(store, plan)) await store.forgetTasks();
  if (workspace !== null) {
    const created = await ensureWorkspace(store, plan, execution, workspace);
    const text = `Workspace prepared: ${workspace}${created ? ' (created)' : ''}`;
    tell({ type: 'workspace_prepared', path: workspace, created, text });
  }
  const kept = await keepWhatStands(store, graph, workspace);
  for (const { id } of graph.filter((_node, task) => kept.includes(task))) {
    tell({ type: 'task_ended', task: id, status: 'completed', text: `${id}: completed in an earlier run` });
  }
  return { graph, kept };
}

/** Whether a stopped run's workflow would go on from what is no longer so, and a new one must prepare again. */
export async function isOutdated(
  store: PlanStore,
  plan: Plan,
  root: string,
  force: boolean,
): Promise<boolean> {
  const start = await store.start();
  if (start === null) return false;
  if (start.force !== force) return true;
  const tasks = [...plan.tasks.keys()];
  // Any version will do, since a later task may have been stopped just after it put its own in place.
  const placed = await store.placedBy(tasks);
  const standing = new Set(placed.filter((file) => isIntact(root, file)).map(({ path }) => path));
  for (const task of tasks) {
    if ((await store.resultOf(task))?.artifacts.some(({ path }) => !standing.has(path))) return true;
  }
  return false;
}

async function ensureWorkspace(
  store: PlanStore,
  plan: Plan,
  { key, force }: Execution,
  root: string,
): Promise<boolean> {
  let start = await store.start();
  if (start?.key !== key) {
    const present = claimsOf(plan.tasks).flatMap(({ name }) => (existsSync(join(root, name)) ? [name] : []));
    start = { version: 1, key, created: !existsSync(root), force, present };
    await store.saveStart(start);
  }
  await mkdir(root, { recursive: true });
  return start.created;
}

/** A completed task stands if its files are as it or a later task left them, and all before it stands too. */
async function keepWhatStands(store: PlanStore, graph: GraphNode[], root: string | null): Promise<number[]> {
  const order = inOrder(graph);
  const results = new Map<number, Artifact[]>();
  for (const task of order) {
    const result = await store.resultOf(task);
    if (result?.status === 'completed') results.set(task, result.artifacts);
  }
  const kept = new Set<number>();
  // To redo a task can take away the last writer of an earlier one's file, so this goes on until it settles.
  for (let before = -1; before !== results.size;) {
    before = results.size;
    const latest = new Map([...results.values()].flat().map((file) => [file.path, file]));
    const stands = ({ path }: Artifact): boolean => {
      const file = latest.get(path);
      return root !== null && file !== undefined && isIntact(root, file);
    };
    kept.clear();
    for (const [task, files] of results) {
      if (graph[task]?.after.every((earlier) => kept.has(earlier)) && files.every(stands)) kept.add(task);
      else results.delete(task);
    }
  }
  for (const task of order) if (!kept.has(task)) await store.dropResult(task);
  return [...kept];
}
