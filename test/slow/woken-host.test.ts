import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { ActivityNotFoundError } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { push } from '../../activities/workspace/push.ts';
import { packageRoot } from '../../config/package-root.ts';
import { hostQueue } from '../../workflows/shared/queues.ts';
import { DEFAULT_WAITS } from '../../workflows/shared/waits.ts';
import { commit, createProject, git, signal } from '../activities/workspace/project.ts';
import { gate } from '../support/puppet/puppeteer.ts';
import { startTestTemporal } from '../support/temporal.ts';

test('a try that slept until Temporal gave it up does not push, and the next try does', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const project = createProject();
  const workspace = await project.ensure();
  const { head } = await commit(workspace, { 'b.txt': 'ours\n' });
  const pushed = () => git(project.remote, 'branch', '--list', '--format=%(objectname)', 'eng-1');
  // No cancellation reaches this signal, as none has yet reached a host that has just woken.
  const pushes = () => push(workspace, project.source, head, signal);

  const [givenUp, slept] = [gate(), gate()];
  let tries = 0;
  let afterSleep;
  async function work() {
    const context = Context.current();
    if (++tries === 1) {
      await givenUp.opened;
      afterSleep = { result: await pushes().catch((error) => error), remote: pushed() };
      return slept.open();
    }
    const beat = setInterval(() => context.heartbeat(), 200);
    givenUp.open();
    return slept.opened.then(pushes).finally(() => clearInterval(beat));
  }

  const temporal = await startTestTemporal();
  const connection = await NativeConnection.connect({ address: temporal.address });
  try {
    const [workflows, host] = await Promise.all([
      Worker.create({
        connection,
        taskQueue: 'jobs',
        workflowsPath: join(packageRoot, 'test/support/one-job-workflow.ts'),
      }),
      Worker.create({ connection, taskQueue: hostQueue('sleepy', 'quick'), activities: { work } }),
    ]);
    const job = () =>
      temporal.client.workflow.execute('oneQuickJob', {
        workflowId: 'push',
        taskQueue: 'jobs',
        args: ['sleepy', { ...DEFAULT_WAITS, heartbeat: 3000 }],
      });
    expect(await host.runUntil(() => workflows.runUntil(job))).toEqual({ outcome: 'pushed' });
  } finally {
    await connection.close();
    await temporal.stop();
  }
  expect(afterSleep).toEqual({ result: expect.any(ActivityNotFoundError), remote: '' });
  expect(pushed()).toBe(head);
});
