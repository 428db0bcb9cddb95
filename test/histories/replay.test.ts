import { defaultPayloadConverter } from '@temporalio/common';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { stateSchema } from '../../client/brake.ts';
import { queueSchema } from '../../client/issues/queues.ts';
import { reportSchema } from '../../client/issues/reports.ts';
import { workflowBundlePath } from '../../workers/temporal/workflow-bundle.ts';
import * as workflows from '../../workflows/index.ts';
import { readHistories } from './store.ts';

const histories = readHistories();
const options = { workflowBundle: { codePath: workflowBundlePath } };
/** These run for as long as the installation does. */
const ENDLESS = ['brakeWorkflow', 'reconcileWorkflow'];

beforeAll(() => void Runtime.install({ logger: new DefaultLogger('ERROR', () => {}) }));

test('every recorded history replays on this code', async () => {
  const replayed = [];
  for await (const { error } of Worker.runReplayHistories(options, histories))
    replayed.push(`${histories[replayed.length]!.name}: ${error?.message ?? 'replays'}`);
  expect(replayed).toEqual(histories.map(({ name }) => `${name}: replays`));
});

test('every workflow is recorded in mid-flight and, if it ends, finished', () => {
  const wanted = Object.keys(workflows).flatMap((type) => [
    `${type} in mid-flight`,
    ...(ENDLESS.includes(type) ? [] : [`${type} finished`]),
  ]);
  const recorded = histories.map(
    ({ type, finished }) => `${type} ${finished ? 'finished' : 'in mid-flight'}`,
  );
  expect(wanted.filter((each) => !recorded.includes(each))).toEqual([]);
});

// A waiting workflow keeps its old memo, and `pawl status` leaves out one that it cannot read.
test.each(Object.entries({ report: reportSchema, queue: queueSchema, brake: stateSchema }))(
  'every recorded memo `%s` can still be read',
  (key, schema) => {
    const memos = histories
      .flatMap(({ history }) => history.events!)
      .flatMap((event) => event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[key] ?? []);
    expect(memos.length).toBeGreaterThan(0);
    const errors = memos.map((memo) => schema.safeParse(defaultPayloadConverter.fromPayload(memo)).error);
    expect(errors.filter(Boolean)).toEqual([]);
  },
);

test('a history whose steps differ from the code is caught', async () => {
  const { history, workflowId } = readHistories().find(
    ({ type, finished }) => finished && type === 'issueWorkflow',
  )!;
  const step = history.events!.find((event) => event.activityTaskScheduledEventAttributes)!;
  step.activityTaskScheduledEventAttributes!.activityType = { name: 'somethingElse' };
  await expect(Worker.runReplayHistory(options, history, workflowId)).rejects.toThrow(/somethingElse/);
});
