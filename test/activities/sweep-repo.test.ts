import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectServices } from '../../activities/issue/context.ts';
import { createReviewReads } from '../../activities/issue/review-reads.ts';
import { createServiceActivities } from '../../activities/issue/service-activities.ts';
import { createReconcileActivities } from '../../activities/reconcile/activities.ts';
import { loadConfig } from '../../config/load.ts';
import { SHOP, startStage } from '../sandbox/stage.ts';

const repo = 'acme/shop';
let stage;
beforeEach(async () => {
  stage = await startStage();
});
afterEach(() => stage.close());

/** A pull request, and a workflow on its branch that only listens. */
async function watchPull() {
  const services = await connectServices(await loadConfig(join(stage.dir, 'pawl.yaml'), {}));
  const context = { ...services, installation: 'one' };
  await stage.person.git.push('work', { 'a.txt': 'new\n' });
  const { number, head } = await stage.person.github.openPull({ head: 'work', title: 'Add a' });
  const heard = [];
  const workflow = {
    list: ({ query }) =>
      query.includes("'work'") ? [{ workflowId: 'issue', status: { name: 'RUNNING' } }] : [],
    getHandle: () => ({ signal: async (_name, hint) => heard.push(hint.state ?? hint.about) }),
  };
  let offset = 0;
  const reads = createReviewReads(() => performance.now() + offset);
  const forIssues = createServiceActivities(context, reads);
  const forPasses = createReconcileActivities(context, { workflow } as never, reads);
  const changedAt = async () => Date.parse((await stage.person.github.pull(number)).updated_at);
  return {
    number,
    /** The workflow reads the reviews, this long after the last change by GitHub's clock. */
    async read(afterMs, change = {}) {
      offset = (await changedAt()) + afterMs - performance.now();
      const handled = { before: null, builtAt: null, ids: [] };
      await forIssues.readPullWords({ repo, number, sha: head.sha, handled, ...change });
    },
    async change(fields) {
      await sleep(Math.max(0, (await changedAt()) + 1100 - Date.now()));
      await stage.github.pulls.update({ ...SHOP, pull_number: number, ...fields });
    },
    async pass() {
      await forPasses.sweepRepo({ repo, cursor: new Date(0).toISOString() });
      return heard.splice(0);
    },
  };
}

test('a pass tells of no change that the workflow has read, and of the next one', async () => {
  const pull = await watchPull();
  await pull.read(1500);
  expect(await pull.pass()).toEqual([]);
  await pull.change({ body: 'More.' });
  expect(await pull.pass()).toEqual(['open', 'words']);
});

test('a read in the very second of a change may have missed it', async () => {
  const pull = await watchPull();
  await pull.read(100);
  expect(await pull.pass()).toEqual(['open', 'words']);
});

test('a read for another commit does not count', async () => {
  const pull = await watchPull();
  await pull.read(5000, { sha: (await stage.person.github.pull(pull.number)).base.sha });
  expect(await pull.pass()).toEqual(['open', 'words']);
});

test('a read that failed does not count', async () => {
  const reads = createReviewReads(() => 5000);
  const pull = { repo, number: 1, sha: 'a' };
  await expect(reads.note(pull, () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  expect(reads.cover(pull, new Date(0).toISOString())).toBe(false);
});

test("a host's fast clock does not make a read seem later than it was", async () => {
  let clock = 60_000;
  const reads = createReviewReads(() => clock);
  const pull = { repo, number: 1, sha: 'a' };
  await reads.note(pull, async () => (clock = 5000));
  expect(reads.cover(pull, new Date(10_000).toISOString())).toBe(false);
});

test('a pull request is told of each time it is closed, though no pass told of its reopening', async () => {
  const pull = await watchPull();
  await pull.change({ state: 'closed' });
  await pull.read(1500);
  expect(await pull.pass()).toEqual(['closed', 'words']);
  await pull.change({ state: 'open' });
  await pull.change({ state: 'closed' });
  expect(await pull.pass()).toEqual(['closed', 'words']);
});
