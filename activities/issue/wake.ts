import {
  type Client,
  type WorkflowExecutionInfo,
  WorkflowNotFoundError,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import type { Config } from '../../config/load.ts';
import {
  type Hint,
  hintSignal,
  ISSUE_WORKFLOW,
  issueWorkflowId,
  startSignal,
} from '../../workflows/issue/messages.ts';
import { SEARCH } from '../../workflows/issue/report.ts';
import { SHARED_QUEUE } from '../../workflows/shared/queues.ts';

const LIST_LAG_MS = 60_000;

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
  for (const { workflowId } of await listRunningIssues(client, { repo, branch }))
    for (const hint of hints) await tell(client, workflowId, hint);
}

/** A start or a reload may change the rules or the repos, and nothing in Linear or GitHub tells an issue of that. */
export async function wakeForConfig(client: Client, { repos }: Pick<Config, 'repos'>): Promise<void> {
  // Config allows no quote in a repo's name.
  const names = repos.map(({ repo }) => `'${repo}'`).join(', ');
  const isConcerned = `${SEARCH.reason} IN ('held', 'repo_removed') OR ${SEARCH.repo} NOT IN (${names})`;
  for (const { workflowId } of await listRunning(client, [`(${isConcerned})`]))
    await tell(client, workflowId, { about: 'anything' });
}

export function listRunningIssues(
  client: Client,
  filter: Partial<Record<keyof typeof SEARCH, string>> = {},
): Promise<Omit<WorkflowExecutionInfo, 'raw'>[]> {
  const terms = Object.entries(filter).map(
    ([field, value]) => `${SEARCH[field as keyof typeof SEARCH]} = '${value}'`,
  );
  return listRunning(client, terms);
}

/** Temporal lists a run's end and its successor's start apart, so a run that has just continued as new counts too. */
async function listRunning(client: Client, terms: string[]): Promise<Omit<WorkflowExecutionInfo, 'raw'>[]> {
  const since = new Date(Date.now() - LIST_LAG_MS).toISOString();
  const query = [
    `WorkflowType = '${ISSUE_WORKFLOW}'`,
    ...terms,
    `(ExecutionStatus = 'Running' OR (ExecutionStatus = 'ContinuedAsNew' AND CloseTime > '${since}'))`,
  ].join(' AND ');
  const found = new Map<string, Omit<WorkflowExecutionInfo, 'raw'>>();
  for await (const run of client.workflow.list({ query }))
    if (run.status.name === 'RUNNING' || !found.has(run.workflowId)) found.set(run.workflowId, run);
  for (const { workflowId, status } of found.values())
    if (status.name !== 'RUNNING')
      found.set(workflowId, await client.workflow.getHandle(workflowId).describe());
  return [...found.values()].filter(({ status }) => status.name === 'RUNNING');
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
