import { ActivityFailure, isCancellation } from '@temporalio/workflow';
import type { Usage } from '../shared/agent-turn.ts';
import { explain } from '../shared/failures.ts';
import { runActivities, type RunInput } from '../shared/run.ts';
import type { Execution, PlanActivities } from './activities.ts';

export interface TaskOrder {
  run: RunInput;
  execution: Execution;
  task: number;
  id: string;
  fixAttempts: number;
}

export interface TaskEnd {
  state: 'completed' | 'failed';
  usage: Usage | null;
}

/** Generates and verifies, until the task passes or its tries are spent. */
export async function runTask({ run, execution, task, id, fixAttempts }: TaskOrder): Promise<TaskEnd> {
  const agent = runActivities<PlanActivities>(run, 'agents', `Generate ${id}`);
  const verifier = runActivities<PlanActivities>(run, 'commands', `Verify ${id}`);
  let number = 0;
  let usage: Usage | null = null;

  async function whyItFails(): Promise<string | null> {
    let refusal: string | null = null;
    for (let refusals = 0; refusals <= fixAttempts;) {
      const attempt = { task, number: ++number };
      const turn = await agent.generateTask(execution, attempt, refusal);
      usage = turn.usage;
      if (turn.failure !== null) return turn.failure;
      const verdict = await verifier.verifyTask(execution, attempt);
      if (verdict.outcome === 'completed') return null;
      if (verdict.outcome === 'failed') return verdict.reason;
      // It takes a person's stop to clear a folder, and that is not the agent's fault.
      if (verdict.outcome === 'cleared') continue;
      refusal = verdict.reason;
      refusals++;
    }
    return refusal;
  }

  const reason = await whyItFails().catch((error: unknown) => {
    if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
    return explain(error);
  });
  if (reason === null) return { state: 'completed', usage };
  await runActivities<PlanActivities>(run, 'quick', `Give up ${id}`).failTask(
    execution,
    { task, number },
    reason,
  );
  return { state: 'failed', usage };
}
