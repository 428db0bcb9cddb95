import { join } from 'node:path';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { packageRoot } from '../../config/package-root.ts';
import { hostQueue } from '../../workflows/shared/queues.ts';
import { DEFAULT_WAITS, type Waits } from '../../workflows/shared/waits.ts';
import { startTestTemporal } from './temporal.ts';

interface QuickJobs {
  workerOn: (host: string, lane: Parameters<typeof hostQueue>[1], activities: object) => Promise<Worker>;
  /** Runs the host's activity `work` as a quick job. */
  jobOn: (host: string, waits: Partial<Waits>) => Promise<unknown>;
}

/** Runs a story on a Temporal server of its own, where the story plays the hosts. */
export async function withQuickJobs<T>(story: (jobs: QuickJobs) => Promise<T>) {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const temporal = await startTestTemporal();
  const connection = await NativeConnection.connect({ address: temporal.address });
  const jobs: QuickJobs = {
    workerOn: (host, lane, activities) =>
      Worker.create({ connection, taskQueue: hostQueue(host, lane), activities }),
    jobOn: (host, waits) =>
      temporal.client.workflow.execute('oneQuickJob', {
        workflowId: host,
        taskQueue: 'jobs',
        args: [host, { ...DEFAULT_WAITS, ...waits }],
      }),
  };
  try {
    const workflowsPath = join(packageRoot, 'test/support/one-job-workflow.ts');
    const workflows = await Worker.create({ connection, taskQueue: 'jobs', workflowsPath });
    return await workflows.runUntil(() => story(jobs));
  } finally {
    await connection.close();
    await temporal.stop();
  }
}
