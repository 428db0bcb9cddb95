import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import proto from '@temporalio/proto';
import { NativeConnection } from '@temporalio/worker';
import { connectClient, connectionOptions } from '../../../workers/temporal/connection.ts';
import { ensureSearchAttributes } from '../../../workers/temporal/search-attributes.ts';
import { startTestTemporal, type TestTemporal } from '../../support/temporal.ts';

const { CommandType, IndexedValueType, TaskQueueType } = proto.temporal.api.enums.v1;
const namespace = 'pawl';

let temporal: TestTemporal;
beforeAll(async () => {
  temporal = await startTestTemporal(namespace);
});
afterAll(() => temporal.stop());

test('the Web UI answers, and finished workflows are kept for 90 days', async () => {
  const ask = () => fetch(`${temporal.uiUrl}/api/v1/namespaces/${namespace}`);
  // The UI dials the server before that listens, and dials again a second later.
  while ((await ask()).status === 503) await sleep(100);
  expect(await (await ask()).json()).toMatchObject({
    config: { workflowExecutionRetentionTtl: `${90 * 86_400}s` },
  });
});

test('queued activities start in priority order, with keys 1 to 6 distinct and no key ranking as 4', async () => {
  const service = temporal.client.workflowService;
  const poll = <T>(call: () => Promise<T>) => temporal.client.withDeadline(Date.now() + 60_000, call);
  const taskQueue = { name: 'priorities' };
  const NO_KEY = 0;
  const keys = [6, 6, 5, NO_KEY, 3, 1, 6, 2, 5, 4, 3, 2, 1];
  await temporal.client.workflow.start('queueTurns', { workflowId: 'turns', taskQueue: taskQueue.name });
  // The test plays the worker, which spares it a workflow bundle.
  const { taskToken } = await poll(() => service.pollWorkflowTaskQueue({ namespace, taskQueue }));
  await service.respondWorkflowTaskCompleted({
    namespace,
    taskToken,
    commands: keys.map((priorityKey, index) => ({
      commandType: CommandType.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
      scheduleActivityTaskCommandAttributes: {
        activityId: String(index),
        activityType: { name: 'turn' },
        taskQueue,
        startToCloseTimeout: msToTs('1h'),
        priority: { priorityKey },
      },
    })),
  });
  const taskQueueType = TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY;
  const queue = () => service.describeTaskQueue({ namespace, taskQueue, taskQueueType, reportStats: true });
  while (Number((await queue()).stats?.approximateBacklogCount) !== keys.length) await sleep(50);

  const started = [];
  while (started.length < keys.length) {
    const { activityId } = await poll(() => service.pollActivityTaskQueue({ namespace, taskQueue }));
    started.push(keys[Number(activityId)]);
  }
  // Tasks of one rank that were queued together start in either order.
  expect(started.map((key) => (key === NO_KEY ? 4 : key))).toEqual([1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 6]);
});

test('search attributes can be used at once, however often they are ensured', async () => {
  const { client } = temporal;
  await ensureSearchAttributes(client, ['IssueKey']);
  await Promise.all([1, 2].map(() => ensureSearchAttributes(client, ['IssueKey', 'Repo'])));
  const handle = await client.workflow.start('issue', {
    workflowId: 'issue',
    taskQueue: 'issues',
    typedSearchAttributes: [{ key: { name: 'Repo', type: 'KEYWORD' }, value: 'acme/shop' }],
  });
  const { typedSearchAttributes } = await handle.describe();
  expect(typedSearchAttributes.get({ name: 'Repo', type: 'KEYWORD' })).toBe('acme/shop');
});

test('a search attribute of another type, or too many of them, is refused clearly', async () => {
  await (temporal.client.connection as Connection).operatorService.addSearchAttributes({
    namespace,
    searchAttributes: { Size: IndexedValueType.INDEXED_VALUE_TYPE_INT },
  });
  await expect(ensureSearchAttributes(temporal.client, ['Size'])).rejects.toThrow(/Size with a type other/);
  const many = Array.from({ length: 11 }, (_, index) => `Extra${index}`);
  await expect(ensureSearchAttributes(temporal.client, many)).rejects.toThrow(/no room/);
});

test('where the server forbids managing search attributes, a person is told which to add', async () => {
  await ensureSearchAttributes(temporal.client, ['IssueKey']);
  const client = await connectClient(temporal, {});
  // Only the operator's calls are refused, as on Temporal Cloud.
  const denied = () => Promise.reject(Object.assign(new Error('Request unauthorized.'), { code: 7 }));
  Object.assign((client.connection as Connection).operatorService, { listSearchAttributes: denied });
  try {
    await ensureSearchAttributes(client, ['IssueKey']);
    await expect(ensureSearchAttributes(client, ['IssueKey', 'Phase'])).rejects.toThrow(
      'Add Phase, of type Keyword, to the namespace "pawl"',
    );
  } finally {
    await client.connection.close();
  }
});

test('a namespace that does not exist is named', async () => {
  await expect(connectClient({ address: temporal.address, namespace: 'typo' }, {})).rejects.toThrow(
    /has no namespace "typo".*temporal\.namespace/,
  );
});

test("a worker's connection takes the same options", async () => {
  const connection = await NativeConnection.connect(connectionOptions(temporal, {}));
  const { namespaceInfo } = await connection.workflowService.describeNamespace({ namespace });
  await connection.close();
  expect(namespaceInfo?.name).toBe(namespace);
});
