import { readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { transcriptPath } from '../../activities/agents/transcript.ts';
import { connect } from '../../client/index.ts';
import { freePort } from '../../sandbox/free-port.ts';
import { ownFile } from '../e2e/team-issue.ts';
import { startTeam, type Team } from '../e2e/team.ts';
import { eventually } from '../support/eventually.ts';
import { keepEachTestToOneDay } from '../support/midnight.ts';
import { forEver, gate } from '../support/puppet/puppeteer.ts';

keepEachTestToOneDay();

let team: Team;
afterEach(() => team.close());
const logged = (text: string) =>
  eventually(`"${text}" in the log`, () => team.log.some((line) => line.includes(text)));

test('SIGTERM lets a running turn finish and starts no other, and Ctrl-C does not wait', async () => {
  team = await startTeam({
    config(config) {
      config.waits.drain = '1h';
      config.agent.concurrency = 1;
    },
  });
  const finish = gate();
  const build = async (turn) => {
    await finish.opened;
    await ownFile(turn);
    return 'Done.';
  };
  const running = await team.issue({ status: 'Ready for Build', agent: { build } });
  await running.turn('build');
  const queued = await team.issue({ status: 'Ready for Build', agent: { build: () => forEver } });
  await queued.until('to wait for the slot', async () => (await queued.report())?.detail.includes('Builder'));

  const stopped = team.down('SIGTERM');
  await logged('Taking no new work');
  finish.open();
  await stopped;
  expect(queued.turns()).toEqual([]);

  await team.up();
  await running.reaches('PM Review');
  expect(running.turns()).toHaveLength(1);
  const turn = await queued.turn('build');
  await team.down('SIGINT');
  await eventually('the agent to end', () => !turn.alive);
  for (const line of team.log)
    expect(JSON.parse(line)).toMatchObject({
      level: expect.any(String),
      time: expect.any(String),
      msg: expect.any(String),
    });
});

test('metrics and the library show the issues, and old logs and spare workspaces are cleaned up', async () => {
  const port = await freePort();
  team = await startTeam({ config: (config) => (config.metrics = { port }) });
  const asks = async (turn) => {
    await ownFile(turn);
    return 'BLOCKED: Which colour?';
  };
  const unpushed = await team.issue({ status: 'Ready for Build', agent: { build: asks } });
  const pushed = await team.issueInReview();
  await Promise.all([unpushed.waitsFor('blocked'), pushed.waitsFor('review')]);

  const scrape = async () => (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n');
  const wanted = [
    'pawl_issues{status="pmReview"} 1',
    'pawl_issues{status="blocked"} 1',
    'pawl_issues{status="building"} 0',
    'pawl_queue_wait_seconds_count{queue="agents"} 2',
    'pawl_spend_today{measure="turns"} 2',
    'pawl_api_quota_limit{service="linear"} 2500',
    'pawl_api_quota_limit{service="github"} 5000',
  ];
  const missing = async () => scrape().then((lines) => wanted.filter((line) => !lines.includes(line)));
  await eventually(
    async () => String(await missing()),
    async () => (await missing()).length === 0,
  );
  expect((await fetch(`${team.sandbox.pawlUrl}/metrics`)).status).toBe(404);

  const library = await connect({ config: team.sandbox.configPath });
  expect((await library.issues()).map(({ status }) => status)).toEqual(['Blocked', 'PM Review']);
  await library.close();

  await team.down();
  const longAgo = new Date(Date.now() - 31 * 24 * 60 * 60_000);
  await utimes(transcriptPath(team.dataDir, pushed.id), longAgo, longAgo);
  await team.configure((config) => {
    config.retention = { workspaceGb: 0 };
  });
  // A workspace is spared while a pass after the start has its issue awake.
  await eventually('a workspace to be removed', async () => {
    await team.down();
    team.log.length = 0;
    await team.up();
    await logged('exceed retention.workspaceGb');
    return (await readdir(join(team.dataDir, 'workspaces'))).length === 1;
  });
  expect(await readdir(join(team.dataDir, 'workspaces'))).toEqual([expect.stringContaining(unpushed.id)]);
  expect(await readdir(join(team.dataDir, 'transcripts'))).toEqual([expect.stringContaining(unpushed.id)]);

  await pushed.comment('Please rename it.');
  await pushed.move('Needs Revision');
  await pushed.turn('revise');
  await pushed.reaches('PM Review');
  expect(new Set(pushed.turns().map(({ thread }) => thread)).size).toBe(1);
});
