import { type Client, WorkflowNotFoundError, type WorkflowStartOptions } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import {
  type Hint,
  hintSignal,
  ISSUE_WORKFLOW,
  issueWorkflowId,
  startSignal,
} from '../../workflows/issue/messages.ts';
import { type IssueReport, REPORT_MEMO, SEARCH } from '../../workflows/issue/report.ts';
import { SHARED_QUEUE } from '../../workflows/shared/queues.ts';

export interface IssueName {
  id: string;
  key: string;
}

/** Gives the hint to the issue's workflow, and starts one if none runs. */
export async function wake(client: Client, issue: IssueName, hint: Hint): Promise<void> {
  await client.workflow.signalWithStart(ISSUE_WORKFLOW, {
    ...startOptions(issue),
    signal: hintSignal,
    signalArgs: [hint],
  });
}

export async function startByHand(client: Client, issue: IssueName, takeOver: boolean): Promise<void> {
  const order = { signal: startSignal, signalArgs: [{ takeOver }] as [{ takeOver: boolean }] };
  await client.workflow.signalWithStart(ISSUE_WORKFLOW, { ...startOptions(issue), ...order });
}

/** Adds nothing to the history of a workflow that runs already. */
export async function ensureRunning(client: Client, issue: IssueName): Promise<void> {
  await client.workflow.start(ISSUE_WORKFLOW, {
    ...startOptions(issue),
    workflowIdConflictPolicy: 'USE_EXISTING',
  });
}

/** Gives the hint to a workflow that runs. False if there is none. */
export async function tell(client: Client, workflowId: string, hint: Hint): Promise<boolean> {
  try {
    await client.workflow.getHandle(workflowId).signal(hintSignal, hint);
    return true;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}

/** Gives the hints to the workflow that works on this branch, if one does. */
export async function tellBranch(
  client: Client,
  { repo, branch }: { repo: string; branch: string },
  ...hints: Hint[]
): Promise<void> {
  // Anyone can name a branch, and the name goes into a query. The names that Pawl works on hold only these.
  if (!/^[\w./-]+$/.test(branch)) return;
  const query = `ExecutionStatus = 'Running' AND ${SEARCH.repo} = '${repo}' AND ${SEARCH.branch} = '${branch}'`;
  for await (const { workflowId } of client.workflow.list({ query }))
    for (const hint of hints) await tell(client, workflowId, hint);
}

/** A start or a reload may change the rules, and nothing in Linear or GitHub tells a held issue of that. */
export async function wakeHeld(client: Client): Promise<void> {
  const query = `ExecutionStatus = 'Running' AND WorkflowType = '${ISSUE_WORKFLOW}'`;
  for await (const { workflowId, memo } of client.workflow.list({ query })) {
    const report = memo?.[REPORT_MEMO] as IssueReport | undefined;
    if (report?.reason === 'held') await tell(client, workflowId, { about: 'anything' });
  }
}

function startOptions({ id, key }: IssueName): WorkflowStartOptions {
  return {
    workflowId: issueWorkflowId(id),
    taskQueue: SHARED_QUEUE,
    args: [{ issueId: id }],
    staticSummary: key,
    typedSearchAttributes: [{ key: defineSearchAttributeKey(SEARCH.key, 'KEYWORD'), value: key }],
  };
}
