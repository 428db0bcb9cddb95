import { execa, type ResultPromise } from 'execa';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { PAWL_BIN } from '../../client/demo/pawl-process.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';
import { startTeam, type Team } from '../e2e/team.ts';
import { eventually } from '../support/eventually.ts';
import { gate, type Turn } from '../support/puppet/puppeteer.ts';
import { startTestTemporal, type TestTemporal } from '../support/temporal.ts';

type Host = 'north' | 'south';

let temporal: TestTemporal;
let team: Team;
const processes: Record<string, ResultPromise> = {};
const logs: Record<string, string> = {};

/** One process of the cluster, with a data folder of its own. */
async function launch(role: 'serve' | 'worker', name: string) {
  const configPath = join(team.dir, `${name}.yaml`);
  const config = parse(await readFile(team.sandbox.configPath, 'utf8'));
  await writeFile(configPath, stringify({ ...config, dataDir: `host-${name}` }));
  const env = { PATH: process.env.PATH, HOME: join(team.dir, 'home') };
  const child = execa({
    env,
    extendEnv: false,
    reject: false,
  })`node ${PAWL_BIN} ${role} --config ${configPath}`;
  processes[name] = child;
  logs[name] = '';
  child.stderr.on('data', (chunk) => (logs[name] += chunk));
  await eventually(
    async () => `${name} to be ready:\n${logs[name]}`,
    () => logs[name]!.includes('Pawl is ready'),
  );
}

const hostOf = (turn: Turn) => /host-(north|south)/.exec(turn.env.HOME!)![1] as Host;

beforeAll(async () => {
  temporal = await startTestTemporal();
  team = await startTeam({
    start: false,
    config(config) {
      config.temporal = { address: temporal.address };
      Object.assign(config.waits, { host: '15s', heartbeat: '4s' });
    },
  });
  await Promise.all([launch('worker', 'north'), launch('worker', 'south'), launch('serve', 'front')]);
});

afterAll(async () => {
  for (const child of Object.values(processes))
    for (const signal of ['SIGCONT', 'SIGINT'] as const) child.kill(signal);
  await Promise.all(Object.values(processes));
  await team.close();
  await temporal.stop();
});

test('work spreads over the hosts, and an issue stays with its own', async () => {
  const inReview: Partial<Record<Host, TeamIssue>> = {};
  // Which host takes an issue is chance. Forty on one host would be no chance.
  for (let round = 0; round < 20 && Object.keys(inReview).length < 2; round++) {
    for (const issue of await Promise.all([team.issueInReview(), team.issueInReview()]))
      inReview[hostOf(issue.turns()[0]!)] = issue;
  }
  expect(Object.keys(inReview).toSorted()).toEqual(['north', 'south']);

  for (const [host, issue] of Object.entries(inReview)) {
    await issue.comment('Please rename it.');
    await issue.move('Needs Revision');
    await issue.turn('revise');
    await issue.reaches('PM Review');
    expect(issue.turns().map((turn) => [hostOf(turn), turn.thread])).toEqual([
      [host, issue.turns()[0]!.thread],
      [host, issue.turns()[0]!.thread],
    ]);
  }
  expect((await team.control.deliveries()).map(({ status }) => status)).toContain(200);
});

test('when a host stays gone, its issue goes on elsewhere from the pushed branch, and the old host cannot push', async () => {
  const replacement = gate();
  const revise = async (turn: Turn) => {
    if (turn.index > 0) await replacement.opened;
    await turn.write({ [`src/from-${hostOf(turn)}.js`]: '' });
    return '1. Done.';
  };
  const issue = await team.issueInReview({ agent: { revise } });
  const [old, pushed] = [hostOf(issue.turns()[0]!), (await issue.pull()).head.sha];

  // The old host has a validated revision, and is between two tries to push it, when it freezes.
  const outage = await team.control.inject({
    kind: 'server_error',
    service: 'github',
    operation: 'git push',
    times: 1000,
  });
  await issue.comment('Please rename it.');
  await issue.move('Needs Revision');
  await outage.hit(5, 100_000);
  processes[old]!.kill('SIGSTOP');
  // Tasks that Temporal hands to the frozen host have to time out first, and that takes long.
  const next = (await eventually(
    'another host to take over',
    () => issue.turns('revise')[1],
    300_000,
  )) as Turn;
  await outage.release();

  expect(hostOf(next)).not.toBe(old);
  expect(next.thread).not.toBe(issue.turns()[0]!.thread);
  expect((await next.shell('git rev-parse HEAD')).output.trim()).toBe(pushed);

  processes[old]!.kill('SIGCONT');
  await team.reconciled();
  // Once it has drained, it has done all that it was going to.
  processes[old]!.kill('SIGTERM');
  expect(await processes[old]).toMatchObject({ exitCode: 0 });
  expect((await issue.pull()).head.sha).toBe(pushed);

  replacement.open();
  await issue.reaches('PM Review');
  const changed = await team.person.git.diff((await issue.pull()).head.ref, pushed);
  expect(changed.match(/(?<=^diff --git a\/)\S+/gm)).toEqual([`src/from-${hostOf(next)}.js`]);
  expect((await issue.record())?.builder).toMatchObject({ generation: 2, action: 'replaced' });
  expect(await issue.headlines()).toEqual(['Ready for review', 'Please rename it.', 'Revised']);
}, 400_000);
