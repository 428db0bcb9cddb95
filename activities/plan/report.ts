import { existsSync } from 'node:fs';
import type { PlanResult, TaskResult } from '../../workflows/plan/result.ts';
import { inOrder, nextStep, planStatus, type TaskState } from '../../workflows/plan/schedule.ts';
import { graphOf } from './format/graph.ts';
import type { Plan } from './format/schema.ts';
import type { PlanStore } from './store.ts';

/** The plan's result, from what its tasks have stored. It needs no workflow, so a stopped run has one too. */
export async function resultOf(store: PlanStore, plan: Plan, workspace: string | null): Promise<PlanResult> {
  const graph = graphOf(plan.tasks);
  const ended: (TaskResult | null)[] = [];
  for (const task of graph.keys()) ended.push(await store.resultOf(task));
  const states = ended.map((result): TaskState => {
    if (result === null) return 'waiting';
    return result.status === 'completed' ? 'completed' : 'failed';
  });
  const skipped = new Set(nextStep(graph, states, 0).skip);

  const tasks = graph.map(({ id, after }, task): TaskResult => {
    const unrun = { id, status: 'canceled' as const, output: null, failure: null, artifacts: [], checks: [] };
    if (!skipped.has(task)) return ended[task] ?? unrun;
    const causes = after.filter(
      (other) => skipped.has(other) || (states[other] === 'failed' && !graph[other]?.mayFail),
    );
    const failure = `It waits for ${causes.map((other) => graph[other]?.id).join(', ')}, which did not complete.`;
    return { ...unrun, status: 'skipped', failure };
  });
  const written = inOrder(graph).flatMap((task) => tasks[task]?.artifacts ?? []);
  const sizes = new Map(written.map(({ path, bytes }) => [path, bytes]));
  return {
    version: 1,
    status: planStatus(tasks.map(({ status }) => status)),
    tasks,
    file_count: sizes.size,
    total_size: [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0),
    workspace:
      workspace === null ? null : { path: workspace, created: (await store.start())?.created ?? false },
    scratch: existsSync(store.scratch) ? store.scratch : null,
  };
}
