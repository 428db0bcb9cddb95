import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { NativeConnection, Worker } from '@temporalio/worker';
import { execa } from 'execa';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { freePort } from '../../sandbox/free-port.ts';
import { HEARTBEAT_MS, wrapActivities } from '../../workers/activity-wrapper.ts';
import { limitRetries } from '../../workers/retry-limits.ts';
import { connectClient } from '../../workers/temporal/connection.ts';
import { DYNAMIC_CONFIG } from '../../workers/temporal/dev-server.ts';
import { workflowBundlePath } from '../../workers/temporal/workflow-bundle.ts';
import { BRAKE_QUEUE } from '../../workflows/brake/messages.ts';
import { SEARCH } from '../../workflows/issue/report.ts';
import { hostQueue, SHARED_QUEUE } from '../../workflows/shared/queues.ts';
import { DEFAULT_WAITS } from '../../workflows/shared/waits.ts';
import { eventually } from '../support/eventually.ts';
import '../support/no-promise-stacks.cjs';
import { installQuietRuntime } from '../support/quiet-runtime.ts';
import { createWorld } from './world/world.ts';

export type Stage = Awaited<ReturnType<typeof startStage>>;

/** A team, as the workers see it. */
export interface Tenant {
  owns(workflowId: string): boolean;
  run(activity: string, args: unknown[], workflowId: string): Promise<unknown>;
}

export const SHARED_HOST = 'host';

/** One Temporal server and one set of workers, on the built workflows. Each activity goes to its workflow's team. */
export async function startStage() {
  installQuietRuntime();
  const temporal = await startServer();
  const connection = await NativeConnection.connect({ address: temporal.address });
  const tenants = new Set<Tenant>();
  const halt = new AbortController();
  const running: { worker: Worker; ended: Promise<void> }[] = [];

  const dispatch =
    (name: string) =>
    async (...args: unknown[]) => {
      const { workflowId } = Context.current().info.workflowExecution!;
      const tenant = [...tenants].find((one) => one.owns(workflowId));
      if (!tenant) throw ApplicationFailure.nonRetryable('Its story is over.');
      return tenant.run(name, args, workflowId);
    };
  const activities = Object.fromEntries((await activityNames()).map((name) => [name, dispatch(name)]));

  const wrapper = wrapActivities(createRedactor([]), halt.signal, () => {});

  async function start(taskQueue: string, options: object = {}) {
    const worker = await Worker.create({
      connection,
      taskQueue,
      activities,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
      interceptors: { activity: [wrapper] },
      ...options,
    });
    running.push({ worker, ended: worker.run() });
  }

  async function addHost(id: string, slots: number) {
    for (const lane of ['presence', 'quick', 'commands'] as const) await start(hostQueue(id, lane));
    const polls = Math.min(slots, 4);
    await start(hostQueue(id, 'agents'), {
      maxConcurrentActivityTaskExecutions: slots,
      maxConcurrentActivityTaskPolls: polls,
      interceptors: { activity: [limitRetries(() => DEFAULT_WAITS.outage), wrapper] },
    });
  }

  // In this thread: others would each load the SDK again, and copy every activation.
  const workflows = {
    workflowBundle: { codePath: workflowBundlePath },
    maxCachedWorkflows: 200,
    debugMode: true,
  };
  await Promise.all([
    start(SHARED_QUEUE, workflows),
    start(BRAKE_QUEUE, workflows),
    addHost(SHARED_HOST, 100),
  ]);
  // The SDK's own formatter knows no source map but the workflows'.
  Error.prepareStackTrace = undefined;

  return {
    temporal,
    tenants,
    addHost,
    async stop() {
      halt.abort();
      for (const { worker } of running) worker.shutdown();
      await Promise.allSettled(running.map(({ ended }) => ended));
      await connection.close();
      await temporal.stop();
    },
  };
}

/** The embedded server's settings, with a database in memory, no Web UI, and less of what costs CPU. */
async function startServer() {
  const [home, port] = [await mkdtemp(join(tmpdir(), 'pawl-stories-')), await freePort()];
  const settings = {
    ...DYNAMIC_CONFIG,
    'system.forceSearchAttributesCacheRefreshOnRead': false,
    'system.enableActivityEagerExecution': true,
  };
  const flags = [
    '--ip=127.0.0.1',
    `--port=${port}`,
    '--headless',
    '--log-level=never',
    ...Object.values(SEARCH).map((name) => `--search-attribute=${name}=Keyword`),
    ...Object.entries(settings).map(([key, value]) => `--dynamic-config-value=${key}=${value}`),
  ];
  const server = execa(process.env.PAWL_TEMPORAL_CLI!, ['server', 'start-dev', ...flags], {
    env: { PATH: process.env.PATH, HOME: home, TEMPORAL_VERSION_CHECK_DISABLED: '1' },
    extendEnv: false,
    reject: false,
  });
  const address = `127.0.0.1:${port}`;
  const client = await eventually('Temporal to start', () =>
    connectClient({ address, namespace: 'default' }, {}).catch(() => null),
  );
  async function stop() {
    await client.connection.close();
    server.kill('SIGKILL');
    await server;
    await rm(home, { recursive: true });
  }
  return { address, client, stop };
}

async function activityNames() {
  const world = await createWorld();
  const activities = await world.connect(await world.readConfig(), {});
  await world.close();
  return Object.keys(activities);
}
