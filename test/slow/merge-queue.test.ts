import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileNameFor } from '../../activities/storage/stable-id.ts';
import { PersonInLinear } from '../../sandbox/person/linear.ts';
import {
  addsToList,
  approve,
  blockedBy,
  comesToRest,
  holdMerge,
  holdTurn,
  isMerged,
  keepsBothSides,
  MERGE,
  setStatus,
  shows,
  teamWithRepos,
  writes,
} from '../e2e/queue-team.ts';

const { team, repo } = teamWithRepos(
  {
    outsider: {},
    wedge: {},
    red: {},
    noci: { mergeMethod: 'merge' },
    failing: {},
    preview: {},
    named: { checks: ['test'] },
    recheck: {},
    ended: {},
    silent: {},
    app: {},
  },
  { config: (config) => (config.limits.repairAttempts = 2) },
);

test("an outsider's push is brought in if there is time, and reported if there is none", async () => {
  const outsider = repo('outsider');
  const issue = await outsider.inReview();
  await holdTurn(issue);
  const early = await outsider.git.push('main', { 'src/early.txt': '' });
  const merge = await holdMerge(team, issue);
  await setStatus(issue, 'success');
  await merge.hit(1, 100_000);
  expect((await outsider.git.log((await issue.pull()).head.sha)).map(({ sha }) => sha)).toContain(early);

  await outsider.git.push('main', { 'src/late.txt': '' });
  await merge.release();
  await isMerged(issue);
  expect(await issue.lastComment()).toContain('What landed differs from what was tested');
});

test('a holder that is canceled or terminated frees the turn, and a terminated queue comes back', async () => {
  const wedge = repo('wedge');
  const [canceled, terminated, waiting] = await Promise.all([
    wedge.inReview(),
    wedge.inReview(),
    wedge.inReview(),
  ]);
  await holdTurn(canceled);
  await setStatus(terminated, 'pending');
  await approve(terminated);
  await shows(terminated, 'Waiting for its turn');
  await (await team.temporal()).workflow.getHandle('merge-queue/acme/wedge/main').terminate();
  await canceled.move('Canceled');
  await shows(terminated, 'checks: deploy');
  await approve(waiting);
  await shows(waiting, 'Waiting for its turn');

  await (await terminated.workflow()).terminate();
  await terminated.move('Backlog');
  await isMerged(waiting);
  expect([(await canceled.pull()).merged, (await terminated.pull()).merged]).toEqual([false, false]);
});

test('a red base frees the turn, so that the change which mends it can land', async () => {
  const red = repo('red');
  const bystander = await red.inReview();
  await red.git.push('main', { 'src/bad.txt': 'BROKEN' });
  await approve(bystander);
  await bystander.waitsFor('base_red');
  await comesToRest(team, async () => (await bystander.requests()).length);

  const mender = await red.inReview({ agent: { build: writes({ 'src/bad.txt': 'mended' }) } });
  await approve(mender);
  await Promise.all([isMerged(mender), isMerged(bystander)]);
  expect(await bystander.headlines()).toEqual(['Ready for review', 'Waiting for the base branch', 'Merged']);
  expect(bystander.turns().map(({ task }) => task)).toEqual(['build']);
});

test('a check that nobody named is not taken for the tests', async () => {
  const preview = repo('preview');
  const repair = writes({ 'src/cart.txt': 'use cost\n' });
  const issue = await preview.issue({ agent: { build: writes({ 'src/cart.txt': 'use price\n' }), repair } });
  await team.control.configure({ ciByBranch: { [`pawl/${issue.key.toLowerCase()}-`]: { mode: 'pass' } } });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  await preview.git.push('main', { 'src/lib.txt': 'def cost\n' });
  await approve(issue);
  await isMerged(issue);
  expect(await preview.git.readFile('main', 'src/cart.txt')).toBe('use cost\n');
});

test('where checks are named, they stand for the tests, and the status is the last thing read', async () => {
  const named = repo('named');
  const issue = await named.inReview();
  const approved = (await issue.pull()).head.sha;
  await setStatus(issue, 'failure');
  await named.git.push('main', { 'src/other.txt': '' });
  await approve(issue);
  await isMerged(issue);
  expect((await issue.record())!.validated!.sha).toBe(approved);

  const calls = await issue.requests();
  const beforeMerge = calls.slice(
    0,
    calls.findLastIndex(({ operation }) => operation === MERGE),
  );
  const lastChecks = beforeMerge.findLastIndex(({ operation }) => operation.endsWith('/check-runs'));
  expect(beforeMerge.slice(lastChecks).map(({ service }) => service)).toContain('linear');
});

test('a queue that never answers blocks the issue in the end', async () => {
  const issue = await repo('silent').inReview();
  const queue = (await team.temporal()).workflow.getHandle('merge-queue/acme/silent/main');
  const loseQueue = async () => {
    await shows(issue, 'checks: deploy');
    await queue.terminate();
    await setStatus(issue, 'success');
  };
  await holdTurn(issue);
  for (const silences of [1, 2]) {
    const note = await team.control.inject({
      kind: 'hold',
      when: 'before',
      service: 'linear',
      subject: issue.id,
      bodyIncludes: `silences\\":${silences}`,
    });
    await loseQueue();
    await note.hit(1, 100_000);
    await setStatus(issue, 'pending');
    await note.release();
  }
  await loseQueue();
  expect([await blockedBy(issue), (await issue.pull()).merged]).toEqual(['queue_silent', false]);
});

test('a merge that fails is not tried again before the status is read again', async () => {
  const issue = await repo('recheck').inReview();
  const merge = await holdMerge(team, issue);
  await approve(issue);
  await merge.hit(1, 100_000);
  await issue.move('Canceled');
  await merge.discard();
  await issue.waitsFor('done');
  expect((await issue.writes()).filter((operation) => operation === MERGE)).toHaveLength(1);
  expect((await issue.pull()).merged).toBe(false);
});

test('a merge that lands as a person ends the issue is still compared and cleaned up after', async () => {
  const ended = repo('ended');
  const issue = await ended.inReview();
  const merge = await holdMerge(team, issue);
  await approve(issue);
  await merge.hit(1, 100_000);
  await ended.git.push('main', { 'src/late.txt': '' });
  await issue.move('Canceled');
  await issue.until('to leave the queue', async () => !(await ended.queue()).includes(issue.key));
  await merge.release();
  await issue.waitsFor('done');

  expect([await issue.status(), await issue.headlines()]).toEqual([
    'Canceled',
    ['Ready for review', 'Check the merge'],
  ]);
  expect(await ended.git.branches()).toEqual(['main']);
  expect(existsSync(join(team.dataDir, 'workspaces', fileNameFor(issue.id)))).toBe(false);
});

test("with no CI, Pawl's own run finds what breaks only when combined", async () => {
  const noci = repo('noci');
  const repair = writes({ 'src/cart.txt': 'use cost\n' });
  const issue = await noci.issue({ agent: { build: writes({ 'src/cart.txt': 'use price\n' }), repair } });
  await team.control.configure({ ciByBranch: { [`pawl/${issue.key.toLowerCase()}-`]: { mode: 'off' } } });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  await noci.git.push('main', { 'src/lib.txt': 'def cost\n' }, 'Call a price a cost');
  await approve(issue);
  await isMerged(issue);

  expect(issue.turns('repair')[0]!.prompt).toMatch(/Call a price a cost[^]*undefined: price/);
  expect(await noci.git.readFile('main', 'src/cart.txt')).toBe('use cost\n');
  expect((await noci.git.log('main')).map(({ sha }) => sha)).toContain((await issue.pull()).head.sha);
});

test('a repair that needs judgment, or that fails, blocks the issue and leaves its branch usable', async () => {
  const failing = repo('failing');
  const tries = [
    () => 'BLOCKED: which line should come first?',
    () => 'Resolved it all.',
    (turn) => addsToList(turn),
    keepsBothSides,
  ];
  const issue = await failing.inReview({
    agent: { build: addsToList, repair: (turn) => tries[turn.index]!(turn) },
  });
  const { sha } = (await issue.pull()).head;
  await failing.git.push('main', { 'src/list.txt': 'first\nother\n' });
  await approve(issue);
  expect([await blockedBy(issue), await issue.lastComment()]).toEqual([
    'repair_needs_judgment',
    expect.stringContaining('which line should come first?'),
  ]);

  await approve(issue);
  expect([await blockedBy(issue), await issue.lastComment()]).toEqual([
    'repair_failed',
    expect.stringContaining("simply one side's version"),
  ]);
  expect(issue.turns('repair')[2]!.prompt).toContain('Conflict markers are left');
  expect((await issue.pull()).head.sha).toBe(sha);

  await approve(issue);
  await isMerged(issue);
  expect(await failing.git.readFile('main', 'src/list.txt')).toBe(`first\n${issue.key}\nother\n`);
});

test("an app's move is no approval, even where only a webhook tells of it", async () => {
  const issue = await repo('app').inReview();
  await holdTurn(issue);
  await issue.move('PM Review');
  await issue.waitsFor('review');
  const app = new PersonInLinear({
    ...team.sandbox.info.linear,
    humanToken: await team.control.linearAppToken(),
  });
  await app.move(issue.id, 'Ready to Merge');
  await team.control.deliveriesIdle(100_000);
  await setStatus(issue, 'success');
  await issue.reaches('PM Review');
  expect(await issue.lastComment()).toContain('only a person can approve');
  expect((await issue.pull()).merged).toBe(false);
});
