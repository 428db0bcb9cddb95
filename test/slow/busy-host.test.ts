import { join } from 'node:path';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { packageRoot } from '../../config/package-root.ts';
import { FAILURE } from '../../workflows/shared/failures.ts';
import { hostQueue } from '../../workflows/shared/queues.ts';
import { DEFAULT_WAITS } from '../../workflows/shared/waits.ts';
import { gate } from '../support/puppet/puppeteer.ts';
import { startTestTemporal } from '../support/temporal.ts';

test('a quick job outwaits `waits.host` on a host that is busy, and not on one that is gone', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const temporal = await startTestTemporal();
  const connection = await NativeConnection.connect({ address: temporal.address });
  const asked = gate();
  const whichHost = async () => (asked.open(), 'busy');
  const [workflows, presence] = await Promise.all([
    Worker.create({
      connection,
      taskQueue: 'jobs',
      workflowsPath: join(packageRoot, 'test/support/one-job-workflow.ts'),
    }),
    Worker.create({ connection, taskQueue: hostQueue('busy', 'presence'), activities: { whichHost } }),
  ]);
  const jobOn = (host: string) =>
    temporal.client.workflow.execute('oneQuickJob', {
      workflowId: host,
      taskQueue: 'jobs',
      args: [host, { ...DEFAULT_WAITS, host: 8000 }],
    });

  async function story() {
    const ended = Promise.allSettled([jobOn('busy'), jobOn('gone')]);
    // Nobody takes from the quick queue until the job has waited in vain.
    await Promise.race([asked.opened, ended]);
    const activities = { work: async () => 'done' };
    const quick = await Worker.create({ connection, taskQueue: hostQueue('busy', 'quick'), activities });
    return quick.runUntil(ended);
  }
  try {
    expect(await presence.runUntil(() => workflows.runUntil(story))).toMatchObject([
      { value: 'done' },
      { reason: { cause: { type: FAILURE.hostGone } } },
    ]);
  } finally {
    await connection.close();
    await temporal.stop();
  }
});
