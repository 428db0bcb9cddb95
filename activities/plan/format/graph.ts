import type { GraphNode } from '../../../workflows/plan/schedule.ts';
import type { Task } from './schema.ts';

/** `needs` implies order, as `depends_on` does. */
export function dependenciesOf({ depends_on, needs }: Task): string[] {
  return [...new Set([...depends_on, ...Object.values(needs)])];
}

/** An id that no task has is left out. */
export function graphOf(tasks: readonly Task[]): GraphNode[] {
  const places = new Map(tasks.map(({ id }, place) => [id, place]));
  return tasks.map((task) => ({
    id: task.id,
    after: dependenciesOf(task).flatMap((id) => places.get(id) ?? []),
    mayFail: task.on_failure === 'continue',
  }));
}

/** All that a task waits for, directly or not. It holds the task itself only if that lies on a cycle. */
export function ancestorsOf(graph: readonly GraphNode[], task: number): Set<number> {
  const found = new Set(graph[task]?.after);
  for (const ancestor of found) for (const earlier of graph[ancestor]?.after ?? []) found.add(earlier);
  return found;
}
