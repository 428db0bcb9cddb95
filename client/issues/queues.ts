import { z } from 'zod';
import { MERGE_QUEUE_WORKFLOW, QUEUE_MEMO, type QueueReport } from '../../workflows/merge-queue/messages.ts';
import { plain } from '../output.ts';
import type { Temporal } from '../temporal.ts';

export const queueSchema: z.ZodType<QueueReport> = z.object({
  repo: z.string(),
  base: z.string(),
  holder: z.string().nullable(),
  waiting: z.array(z.string()),
});

/** The merge queues that anyone is in. */
export async function listQueues({ client }: Temporal): Promise<QueueReport[]> {
  const query = `WorkflowType = '${MERGE_QUEUE_WORKFLOW}' AND ExecutionStatus = 'Running'`;
  const queues: QueueReport[] = [];
  for await (const { memo } of client.workflow.list({ query })) {
    const report = queueSchema.safeParse(memo?.[QUEUE_MEMO]).data;
    if (report && keysIn(report).length > 0) queues.push(report);
  }
  return queues.toSorted((a, b) => a.repo.localeCompare(b.repo));
}

/** 1 has the turn. Null for an issue that is in no queue. */
export function placeOf(queues: QueueReport[], key: string): number | null {
  const places = queues.map((queue) => keysIn(queue).indexOf(key) + 1);
  return places.find((place) => place > 0) ?? null;
}

export function describeQueue(queue: QueueReport): string {
  const places = keysIn(queue).map(
    (key, index) => `  ${index + 1}. ${key}${key === queue.holder ? ' has the turn' : ''}`,
  );
  return plain([`Merge queue for ${queue.base} of ${queue.repo}`, ...places].join('\n'));
}

function keysIn({ holder, waiting }: QueueReport): string[] {
  return holder === null ? waiting : [holder, ...waiting];
}
