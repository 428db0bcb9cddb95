import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { issueWorkflowId } from '../../workflows/issue/messages.ts';

const PATIENCE_MS = 30_000;

/** What an issue's workflow is busy with. With no workflow running, that is nothing. */
export interface IssueWork {
  /** The names of the activities that run, are queued, or wait for their next try. */
  activities: string[];
  isDeciding: boolean;
}

export async function workOf(client: Client, issueId: string): Promise<IssueWork> {
  const workflow = await client
    .withDeadline(Date.now() + PATIENCE_MS, () =>
      client.workflow.getHandle(issueWorkflowId(issueId)).describe(),
    )
    .catch((error: unknown) => {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    });
  if (workflow?.status.name !== 'RUNNING') return { activities: [], isDeciding: false };
  const { pendingActivities, pendingWorkflowTask } = workflow.raw;
  return {
    activities: (pendingActivities ?? []).map(({ activityType }) => activityType?.name ?? ''),
    isDeciding: Boolean(pendingWorkflowTask),
  };
}
