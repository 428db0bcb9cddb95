import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { findRunningTemporal } from '../../workers/temporal/running.ts';
import { ownFile } from '../e2e/team-issue.ts';
import { startTeam, type Team } from '../e2e/team.ts';
import { bundleSample, openSample } from '../client/runs/sample.ts';
import { keepEachTestToOneDay } from '../support/midnight.ts';
import { gate } from '../support/puppet/puppeteer.ts';

keepEachTestToOneDay();

describe('for issues', () => {
  let team: Team;
  afterEach(() => team.close());

  test('a pause holds a queued turn and a merge, at no cost, through a restart', async () => {
    team = await startTeam({ config: (config) => (config.agent.concurrency = 1) });
    const approved = await team.issueInReview();
    const { open, opened } = gate();
    const build = (turn) => opened.then(() => ownFile(turn)).then(() => 'Done.');
    const running = await team.issue({ status: 'Ready for Build', agent: { build } });
    await running.turn('build');
    const queued = await team.issue({ status: 'Ready for Build' });
    await queued.until('to wait for a slot', async () =>
      (await team.cli('status', queued.key)).stdout.includes('free agent slot'),
    );

    expect(await team.cli('pause')).toMatchObject({ code: 0, stdout: expect.stringContaining('Paused') });
    open();
    await approved.approve();
    await running.reaches('PM Review');
    for (const issue of [queued, approved]) await issue.waitsFor('paused');
    expect((await team.cli('status')).stdout).toMatch(/^Paused since .*`pawl resume`/);

    await team.down('SIGKILL');
    await team.up();
    expect(JSON.parse((await team.cli('status', '--json')).stdout)).toMatchObject({
      paused: true,
      today: { spent: { turns: 2 } },
    });
    await team.reconciled();
    const cost = () =>
      Promise.all(
        [queued, approved].map(async (issue) => ({
          calls: (await issue.requests()).length,
          activities: (await issue.described())?.raw.pendingActivities,
        })),
      );
    const before = await cost();
    await team.reconciled();
    expect(await cost()).toEqual(before.map(({ calls }) => ({ calls, activities: [] })));
    expect([queued.turns().length, (await approved.pull()).merged]).toEqual([0, false]);

    await team.cli('resume');
    await queued.reaches('PM Review');
    await approved.reaches('Merged / Deployed');
    expect((await queued.report())?.spend.turns).toBe(1);
  });

  test("the pause and the day's spend outlast Temporal's database", async () => {
    team = await startTeam({ config: (config) => (config.budget = { daily: { turns: 1 } }) });
    await team.issueInReview();
    await team.cli('pause');
    await team.down();
    await rm(join(team.dataDir, 'temporal'), { recursive: true });
    await team.up();

    const issue = await team.issue({ status: 'Ready for Build' });
    await issue.waitsFor('paused');
    await team.cli('resume');
    expect((await team.cli('status')).stdout).toMatch(/^The daily ceiling[^]*Today: 1 turn of 1 turn/);
    expect(issue.turns()).toEqual([]);
  });

  test('a pause given before the start holds, and so does the daily ceiling until it is raised', async () => {
    team = await startTeam({ start: false, config: (config) => (config.budget = { daily: { turns: 1 } }) });
    expect((await team.cli('pause', '--config', join(team.dir, 'typo.yaml'))).code).toBe(2);
    expect(JSON.parse((await team.cli('pause', '--json')).stdout)).toEqual({ paused: true });
    await team.up();
    const [first, dropped] = [
      await team.issue({ status: 'Ready for Build' }),
      await team.issue({ status: 'Ready for Build' }),
    ];
    for (const issue of [first, dropped]) await issue.waitsFor('paused');
    await dropped.move('Canceled');
    await dropped.waitsFor('done');
    await team.cli('resume');
    await first.reaches('PM Review');

    const second = await team.issue({ status: 'Ready for Build' });
    await second.waitsFor('daily_ceiling');
    expect((await team.cli('status')).stdout).toMatch(/budget\.daily\.turns[^]*Today: 1 turn of 1 turn/);
    await first.approve();
    await first.reaches('Merged / Deployed');
    expect([second.turns(), dropped.turns()]).toEqual([[], []]);

    await team.down();
    await team.configure((config) => (config.budget.daily.turns = 2));
    await team.up();
    await second.reaches('PM Review');
  });
});

describe('for runs', () => {
  let pawl: Awaited<ReturnType<typeof openSample>>;
  let bundle: string;
  beforeAll(async () => (bundle = await bundleSample()));
  beforeEach(async () => (pawl = await openSample(bundle)));
  afterEach(() => pawl.close());

  test('a run with no `pawl up` obeys the pause, and its budget lasts through a crash', async () => {
    await pawl.configure({ budget: { turns: 2 } });
    const steps = ['shop', 'one', 'hold', 'three'];
    await pawl.run(['pause']);
    const held = pawl.start(...steps);
    await held.printed('Paused since');
    expect(pawl.calls('shop')).toEqual([]);
    await pawl.run(['resume']);
    await pawl.holding('shop');
    await held.kill();

    await pawl.letGo('shop');
    const { stdout } = await pawl.start(...steps).ended;
    expect(JSON.parse(stdout)).toEqual(['did one', 'did hold', expect.stringContaining('budget of 2 turns')]);
    expect(pawl.calls('shop')).toEqual(['one', 'hold', 'hold']);
  });

  test("a run with another data folder and config obeys the installation's ceiling and pause", async () => {
    const team = await startTeam({ config: (config) => (config.budget = { daily: { turns: 1 } }) });
    try {
      await pawl.configure({ temporal: { address: (await findRunningTemporal(team.dataDir))!.address } });
      await team.cli('pause');
      const run = pawl.start('shop', 'one', 'two');
      await run.printed('Paused since');
      // The pause and its waiter must outlast the workflow's continuing as new.
      const brake = (await team.temporal()).workflow.getHandle('brake');
      const { runId } = await brake.describe();
      while ((await brake.describe()).runId === runId)
        await Promise.all(
          Array.from({ length: 50 }, () => brake.signal('spent', { usd: 0, tokens: 1, turns: 0 })),
        );
      expect(await brake.query('state')).toMatchObject({ pausedAt: expect.any(Number) });
      await team.cli('resume');
      await run.printed('`budget.daily.turns` is reached');
      expect(pawl.calls('shop')).toEqual(['one']);
      await run.kill();
    } finally {
      await team.close();
    }
  });

  test('an agent that reports no usage is stopped in mid-turn at the cap on time', async () => {
    await pawl.configure({ budget: { time: '2s' } });
    const { stdout } = await pawl.start('shop', 'hold', 'two').ended;
    expect(JSON.parse(stdout)).toEqual(Array(2).fill(expect.stringContaining('`budget.time`')));
    expect(pawl.calls('shop')).not.toContain('two');
  });
});
