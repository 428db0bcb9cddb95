export type TaskStatus = 'completed' | 'failed' | 'skipped' | 'canceled';
export type PlanStatus = 'completed' | 'partial_failure' | 'canceled';

/** A task is known by its place in the plan, which keeps history small. */
export interface GraphNode {
  id: string;
  /** The tasks that must end first. */
  after: number[];
  /** Its dependants run even if it fails. */
  mayFail: boolean;
}

export type TaskState = 'waiting' | 'running' | Exclude<TaskStatus, 'canceled'>;

export interface Step {
  start: number[];
  skip: number[];
}

/** What to do next in a graph without cycles. Both lists are empty, with nothing running, only at its end. */
export function nextStep(graph: readonly GraphNode[], states: readonly TaskState[], slots: number): Step {
  const skip = new Set<number>();
  const lets = (task: number): boolean =>
    states[task] === 'completed' || (states[task] === 'failed' && graph[task]?.mayFail === true);
  const bars = (task: number): boolean =>
    skip.has(task) || states[task] === 'skipped' || (states[task] === 'failed' && !lets(task));
  const waiting = [...graph.entries()].filter(([task]) => states[task] === 'waiting');

  // A task may be listed before those that it waits for, so one pass is not enough.
  for (let known = -1; known !== skip.size;) {
    known = skip.size;
    for (const [task, { after }] of waiting) if (after.some(bars)) skip.add(task);
  }
  const free = Math.max(0, slots - states.filter((state) => state === 'running').length);
  const ready = waiting.filter(([, { after }]) => after.every(lets)).map(([task]) => task);
  return { start: ready.slice(0, free), skip: [...skip] };
}

/** A task that had not ended when the plan did was canceled. */
export function statusOf(state: TaskState): TaskStatus {
  return state === 'waiting' || state === 'running' ? 'canceled' : state;
}

export function planStatus(tasks: readonly TaskStatus[]): PlanStatus {
  if (tasks.includes('canceled')) return 'canceled';
  return tasks.every((status) => status === 'completed') ? 'completed' : 'partial_failure';
}

/** Such as `3 completed, 1 failed`. */
export function tally(states: readonly (TaskState | TaskStatus)[]): string {
  return (['completed', 'failed', 'skipped', 'canceled', 'running', 'waiting'] as const)
    .map((kind) => ({ kind, count: states.filter((state) => state === kind).length }))
    .flatMap(({ kind, count }) => (count === 0 ? [] : [`${count} ${kind}`]))
    .join(', ');
}

/** Every task, each after all that it waits for. */
export function inOrder(graph: readonly GraphNode[]): number[] {
  const order = new Set<number>();
  const visit = (task: number): void => {
    if (order.has(task)) return;
    graph[task]?.after.forEach(visit);
    order.add(task);
  };
  for (const task of graph.keys()) visit(task);
  return [...order];
}
