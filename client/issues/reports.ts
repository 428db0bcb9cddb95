import type { WorkflowExecutionInfo } from '@temporalio/client';
import { z } from 'zod';
import { listRunningIssues } from '../../activities/issue/wake.ts';
import { InputError } from '../../config/input-error.ts';
import { ISSUE_WORKFLOW } from '../../workflows/issue/messages.ts';
import { type IssueReport, REPORT_MEMO, SEARCH } from '../../workflows/issue/report.ts';
import { KNOWN_STATUSES } from '../../workflows/issue/status.ts';
import type { Temporal } from '../temporal.ts';
import { parseKey } from './key.ts';

export interface IssueStatus extends IssueReport {
  workflowId: string;
  /** False once the workflow has ended. */
  running: boolean;
  /** The workflow's page in Temporal's Web UI. */
  ui: string | null;
}

const text = z.string();
const figure = z.number().nullable();
export const reportSchema: z.ZodType<IssueReport> = z.object({
  id: text,
  key: text,
  title: text,
  url: text,
  status: text,
  phase: z.enum([...KNOWN_STATUSES, 'other']).optional(),
  reason: text,
  detail: text,
  repo: text.nullable(),
  branch: text.nullable(),
  pullRequest: text.nullable(),
  attempt: figure,
  host: text.nullable(),
  spend: z.object({
    costUsd: figure,
    inputTokens: figure,
    outputTokens: figure,
    turns: z.number(),
    unpriced: text.optional(),
  }),
});

/** PendingActivityState.SCHEDULED */
const QUEUED = 1;

/** Every issue whose workflow runs, in the order of their keys. */
export async function listIssues(temporal: Temporal): Promise<IssueStatus[]> {
  const issues: IssueStatus[] = [];
  for (const workflow of await listRunningIssues(temporal.client)) {
    const listed = statusOf(temporal, workflow);
    if (listed) issues.push(isBusy(listed) ? await describe(temporal, listed) : listed);
  }
  return issues.toSorted((a, b) => a.key.localeCompare(b.key, 'en', { numeric: true }));
}

/** The issue's running workflow, or else its last. Null if it never had one. */
export async function findIssue(temporal: Temporal, key: string): Promise<IssueStatus | null> {
  const query = `WorkflowType = '${ISSUE_WORKFLOW}' AND ${SEARCH.key} = '${parseKey(key)}'`;
  for await (const workflow of temporal.client.workflow.list({ query })) {
    const listed = statusOf(temporal, workflow);
    if (listed) return describe(temporal, listed);
  }
  return null;
}

export async function requireIssue(temporal: Temporal, key: string): Promise<IssueStatus> {
  const issue = await findIssue(temporal, key);
  if (issue) return issue;
  const name = parseKey(key);
  throw new InputError(
    `Pawl has no workflow for ${name}. \`pawl start ${name} --dry-run\` says what it would do.`,
  );
}

function statusOf({ linkTo }: Temporal, workflow: Omit<WorkflowExecutionInfo, 'raw'>): IssueStatus | null {
  const { workflowId, memo, status } = workflow;
  // A workflow has no report until its first read.
  const report = reportSchema.safeParse(memo?.[REPORT_MEMO]).data;
  if (!report) return null;
  return { ...report, workflowId, running: status.name === 'RUNNING', ui: linkTo(workflowId) };
}

export function isBusy({ reason }: IssueReport): boolean {
  return ['plan', 'build', 'revise', 'hand_off', 'merge', 'close'].includes(reason);
}

/** Only Temporal knows whether an activity is queued or retrying; the workflow sees no difference. */
async function describe(temporal: Temporal, listed: IssueStatus): Promise<IssueStatus> {
  const workflow = await temporal.client.workflow.getHandle(listed.workflowId).describe();
  const issue = statusOf(temporal, workflow) ?? listed;
  const waiting = workflow.raw.pendingActivities?.find(({ state }) => Number(state) === QUEUED);
  if (waiting?.lastFailure)
    return { ...issue, detail: `${issue.detail} Trying again after: ${waiting.lastFailure.message}` };
  const lane = /\/(agent|command)s$/.exec(waiting?.activityOptions?.taskQueue?.name ?? '')?.[1];
  return lane ? { ...issue, detail: `Waiting for a free ${lane} slot.` } : issue;
}
