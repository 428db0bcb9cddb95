import { appendFile, readFile, writeFile } from 'node:fs/promises';
import { ownFile } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';
import { eventually } from '../support/eventually.ts';
import { keepEachTestToOneDay } from '../support/midnight.ts';

keepEachTestToOneDay();

const team = sharedTeam();

const count = (words: string) => team.log.filter((line) => line.includes(words)).length;

async function logged(words: string, act: () => Promise<unknown>) {
  const before = count(words);
  await act();
  await eventually(words, () => count(words) > before);
}

const reload = (change: Parameters<typeof team.configure>[0]) =>
  logged('Reloaded the config', () => team.configure(change));

test('a new repo, agent and secret take effect, and a turn that is under way is left alone', async () => {
  let finish!: () => void;
  const mayFinish = new Promise<void>((resolve) => (finish = resolve));
  const build = (turn) => mayFinish.then(() => ownFile(turn)).then(() => 'Done.');
  const earlier = await team.issue({ status: 'Ready for Build', agent: { build } });
  const running = await earlier.turn('build');

  await team.control.addRepo('acme/site', {
    files: { 'src/index.js': '', '.github/pawl/builder.md': 'Indent with tabs.' },
  });
  await logged('Reloaded the config', () => appendFile(`${team.dir}/.env`, 'SITE_TOKEN=site-0123456789\n'));
  await reload((config) => {
    config.repos.push({ repo: 'acme/site', labels: ['site'], env: ['SITE_TOKEN'] });
    config.agent.command = ['env', 'EDITION=second', ...config.agent.command];
    config.agent.concurrency = 1;
  });
  await eventually('word of the restart', () => count('Only a restart can change agent.concurrency.') > 0);

  const later = await team.issueInReview({
    repo: 'acme/site',
    labels: ['site'],
    title: 'Use site-0123456789',
  });
  const { env, prompt } = await later.turn('build');
  expect(env).toMatchObject({ EDITION: 'second', SITE_TOKEN: 'site-0123456789' });
  expect(prompt).toMatch(/Indent with tabs[^]*Use \[redacted SITE_TOKEN\]/);
  expect(await later.pulls()).toHaveLength(1);

  expect(running.alive).toBe(true);
  finish();
  await earlier.reaches('PM Review');
  expect(earlier.turns()).toHaveLength(1);
  await reload((config) => config.repos.pop());
});

test('a bad edit is told, and work goes on under the last good config', async () => {
  const { configPath } = team.sandbox;
  const good = await readFile(configPath, 'utf8');
  await logged('reaches no branch', () => team.configure((config) => config.repos.push('acme/typo')));
  await team.issueInReview();
  expect((await team.cli('status')).stdout).toMatch(/^Alert: The edited config is not in force.*acme\/typo/);
  expect(count('reaches no branch')).toBe(1);
  await logged('No alert stands', () => writeFile(configPath, good));
});

test('a new team is taken on with its own statuses, and a raised ceiling lets its issue go', async () => {
  const { linear } = team.person;
  await linear.createTeam('OPS');
  const { workflowStates } = await linear.graphql<any>(
    '{ workflowStates(filter: { team: { key: { eq: "OPS" } }, name: { eq: "PM Review" } }) { nodes { id } } }',
  );
  await linear.graphql(
    'mutation ($id: String!) { workflowStateUpdate(id: $id, input: { name: "In Review" }) { success } }',
    workflowStates.nodes[0],
  );
  // So that the day has had a turn.
  await team.issueInReview();
  const old = await team.issue({ team: 'OPS', status: 'Ready for Build' });
  await reload((config) => {
    config.linear.teams.push({ key: 'OPS', statuses: { pmReview: 'In Review' } });
    config.budget = { daily: { turns: 1 } };
  });
  const issue = await team.issue({ team: 'OPS', status: 'Ready for Build' });
  await issue.waitsFor('daily_ceiling');
  await reload((config) => (config.budget.daily.turns = 100));
  await issue.reaches('In Review');
  expect([await old.status(), count(`leaves them alone: ${old.key}.`)]).toEqual(['Ready for Build', 1]);
});
