import { isTask, type Task } from './state.ts';

/** What the resolver needs of `task_log.json`. It stays small however long the log grows. */
export interface History {
  length: number;
  tasks: Task[];
  /** The step that failed last, unless it has passed since or the plan has changed. */
  failedStep: string | null;
}

export function summariseLog(
  executions: readonly { task?: unknown; result?: unknown; step_id?: unknown }[],
): History {
  let failedStep: string | null = null;
  for (const { task, result, step_id } of executions) {
    if (result === 'failed' && typeof step_id === 'string' && step_id !== '') failedStep = step_id;
    const settles = task === '04-plan' || (task === '06-validate' && (step_id ?? failedStep) === failedStep);
    if (result === 'success' && settles) failedStep = null;
  }
  const tasks = [...new Set(executions.map(({ task }) => task).filter(isTask))];
  return { length: executions.length, tasks, failedStep };
}
