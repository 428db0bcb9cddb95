import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { forEver } from '../support/puppet/puppeteer.ts';
import { eventually } from '../support/eventually.ts';
import { startTeam, type Team, type TeamOptions } from '../e2e/team.ts';

let team: Team;
const start = async (options?: TeamOptions) => (team = await startTeam(options));
afterEach(() => team.close());

test("with Temporal's database lost, issues go on from Linear and GitHub and nothing is written twice", async () => {
  await start();
  const [approved, mergedByHand] = await Promise.all([
    team.issueInReview({ status: 'Ready for Planning' }),
    team.issueInReview(),
  ]);
  await team.down();
  await rm(join(team.dataDir, 'temporal'), { recursive: true });
  await approved.approve();
  await team.person.github.mergePull((await mergedByHand.pull()).number);
  await team.up();

  await Promise.all([approved.reaches('Merged / Deployed'), mergedByHand.reaches('Merged / Deployed')]);
  expect(await approved.headlines()).toEqual(['Plan', 'Ready for review', 'Merged']);
  expect(approved.turns()).toHaveLength(2);
});

test("another installation's issue is left alone until it is taken over", async () => {
  await start();
  const issue = await team.issueInReview();
  await team.down();
  await team.configure((config) => (config.dataDir = '.pawl-of-the-server'));
  await team.up();
  const writes = await issue.writes();
  await issue.approve();
  await team.reconciled();

  expect(await team.cli('start', issue.key)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('--take-over'),
  });
  expect(await issue.writes()).toEqual(writes);
  expect((await team.cli('start', issue.key, '--take-over')).code).toBe(0);
  await issue.reaches('Merged / Deployed');
  expect(await issue.headlines()).toEqual(['Ready for review', 'Merged']);
});

test('a setup that a crash cut short runs again, and SIGTERM in mid-turn loses nothing', async () => {
  const setup =
    'echo begun >> "$HOME/setup.log"; test "$(wc -l < "$HOME/setup.log")" -gt 1 || { touch waiting; sleep 600; }; touch installed';
  await start({
    config(config) {
      config.repos[0].setup = [setup];
      config.waits.drain = '1s';
    },
  });
  const seen: number[] = [];
  const build = async (turn) => {
    await turn.write({ [`src/turn-${turn.index}.js`]: '' });
    seen.push((await turn.shell('test -f installed')).code);
    return turn.index === 0 ? forEver : 'Done.';
  };
  const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
  await issue.until('to be in setup', async () => (await team.workspaceFiles()).includes('waiting'));
  await team.down('SIGKILL');
  await team.up();
  await issue.until('to have an edit', () => seen.length > 0);
  await team.down('SIGTERM');
  await eventually('the agent to end', () => !issue.turns()[0]?.alive);
  await team.up();

  await issue.reaches('PM Review');
  expect(seen).toEqual([0, 0]);
  expect((await issue.pull()).changed_files).toBe(2);
});

test('a reconcile workflow that someone ended is started again', async () => {
  await start({ settings: { webhooks: { drop: true } } });
  await (await team.temporal()).workflow.getHandle('reconcile').terminate();
  await team.reconciled();
  const issue = await team.issueInReview();
  expect(await issue.pulls()).toHaveLength(1);
});

test('start-up refuses a repo or a base branch that the token does not reach', async () => {
  await start({ start: false, config: (config) => config.repos.push({ repo: 'acme/typo' }) });
  expect(await team.cli('up')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/pawl.yaml:\d+:\d+: .*no branch main in acme\/typo/),
  });
});

test('start-up refuses a missing status, a second Pawl and a port in use, and reads a config as Windows saves it', async () => {
  await start({ start: false, config: (config) => (config.linear.statuses = { pmReview: 'Review' }) });
  const missing = await team.cli('up');
  expect(missing).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/pawl.yaml:\d+:\d+[^]*no "Review"[^]*statuses are: .*PM Review/),
  });

  await team.configure(
    (config) => (config.linear.statuses = { pmReview: '  pm  REVIEW ', merged: 'merged/deployed' }),
  );
  const { configPath } = team.sandbox;
  for (const file of [configPath, join(team.dir, '.env')]) {
    await writeFile(file, `\uFEFF${(await readFile(file, 'utf8')).replaceAll('\n', '\r\n')}`);
  }
  await team.up();
  await team.issueInReview();
  expect(await team.cli('up')).toMatchObject({ code: 2, stderr: expect.stringContaining('Another Pawl') });

  await mkdir(join(team.dir, 'other'));
  for (const file of ['pawl.yaml', '.env']) await cp(join(team.dir, file), join(team.dir, 'other', file));
  expect(await team.cli('up', '--config', 'other/pawl.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('server.port'),
  });
});
