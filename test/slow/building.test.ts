import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ownFile } from '../e2e/team-issue.ts';
import { sharedTeam, VALIDATE } from '../e2e/team.ts';

const FILES = { 'src/index.js': '', 'package.json': '{}' };
const FLAKY = 'test -f "$HOME/ran" || ! touch "$HOME/ran"';

const team = sharedTeam(
  {
    config(config) {
      config.limits.fixAttempts = 2;
      config.repos[0].teams = ['ENG'];
      config.repos.push(
        { repo: 'https://github.com/acme/red.git', validate: [VALIDATE], labels: [' RED '] },
        { repo: 'acme/flaky', validate: [FLAKY], projects: ['Flaky Things'] },
        { repo: 'acme/deps', setup: ['cat package.json >> installed.log'], validate: ['cat installed.log'] },
      );
    },
  },
  async ({ control }) => {
    await control.addRepo('acme/red', { files: { 'src/old.js': 'BROKEN' } });
    await control.addRepo('acme/flaky', { files: FILES });
    await control.addRepo('acme/deps', { files: FILES });
    await control.addRepo('acme/secret', { files: FILES });
  },
);

test.concurrent('failed validation goes back to the same Builder with the output', async () => {
  const build = async (turn) => {
    await ownFile(turn, turn.index === 0 ? 'BROKEN by a typo' : 'mended');
    return 'All tests pass.';
  };
  const issue = await team.issueInReview({ agent: { build } });

  const [first, second] = issue.turns('build');
  expect(second).toMatchObject({
    thread: first!.thread,
    prompt: expect.stringContaining(`${issue.file}:1:BROKEN by a typo`),
  });
  expect((await issue.pull()).commits).toBe(1);
  expect(await issue.headlines()).toEqual(['Ready for review']);
});

test.concurrent('an issue is blocked twice, and then built from what was kept', async () => {
  const build = async (turn) => {
    if (turn.index === 0) await turn.write({ 'src/kept.js': 'from the first turn' });
    if (turn.index === 3) return { exit: 7, reply: 'out of ideas' };
    await ownFile(turn, turn.index < 3 ? `BROKEN ${turn.index}` : 'mended');
    return 'Done.';
  };
  const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
  await issue.waitsFor('blocked');
  expect(issue.turns()).toHaveLength(3);
  expect(await issue.lastComment()).toMatch(/Validation fails[^]*BROKEN 2[^]*What was kept[^]*What to do/);
  expect(await issue.pulls()).toEqual([]);

  await issue.move('Ready for Build');
  await issue.until('to be blocked again', async () => (await issue.record())?.blockedBy === 'agent_failed');
  expect(await issue.lastComment()).toContain('out of ideas');

  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(await issue.headlines()).toEqual([
    'Blocked (`validation_failed`)',
    'Blocked (`agent_failed`)',
    'Ready for review',
  ]);
  expect(await team.person.git.readFile((await issue.pull()).head.sha, 'src/kept.js')).toBe(
    'from the first turn',
  );
  expect(await issue.record()).toMatchObject({ attempt: 3 });
});

test.concurrent('a Builder that changes nothing is asked again up to the cap', async () => {
  const issue = await team.issue({ status: 'Ready for Build', agent: { build: () => 'Done, honestly.' } });
  await issue.reaches('Blocked');
  expect(issue.turns().map(({ prompt }) => prompt.includes('had no changes'))).toEqual([false, true, true]);
  expect(await issue.headlines()).toEqual(['Blocked (`no_changes`)']);
});

test.concurrent(
  'a base that fails the same way costs one turn, and work goes on once it is mended',
  async () => {
    const issue = await team.issue({ labels: ['red'], repo: 'acme/red', status: 'Ready for Build' });
    await issue.reaches('Blocked');
    expect(issue.turns()).toHaveLength(1);
    expect(await issue.lastComment()).toMatch(/base branch fails the same way[^]*src\/old.js:1:BROKEN/);

    await issue.person.git.push('main', { 'src/old.js': 'mended' });
    await issue.move('Ready for Build');
    await issue.reaches('PM Review');
    expect((await issue.pull()).changed_files).toBe(1);
  },
);

test.concurrent('a flaky command is run once more, and the handoff says so', async () => {
  const issue = await team.issueInReview({ project: 'flaky things', repo: 'acme/flaky' });
  expect(issue.turns()).toHaveLength(1);
  expect(await issue.lastComment()).toContain('failed once and then passed');
});

test.concurrent('setup runs before the Builder, and again when a manifest changes', async () => {
  const seen: string[] = [];
  const build = async (turn) => {
    seen.push((await turn.shell('cat installed.log')).output);
    await turn.write({ 'package.json': '{"name":"deps"}' });
    return turn.index === 0 ? 'Done.' : 'BLOCKED: only looking';
  };
  const issue = await team.issueInReview({
    description: '## Target repo\n\n`acme/deps`',
    labels: ['red'],
    repo: 'acme/deps',
    agent: { build },
  });
  expect((await issue.pull()).changed_files).toBe(1);
  await issue.move('Ready for Build');
  await issue.reaches('Blocked');
  expect(seen).toEqual(['{}', '{}{"name":"deps"}']);
});

test.concurrent("a repo outside the config's list is never touched", async () => {
  const issue = await team.issue({
    description: '**Target repo:** https://github.com/acme/secret',
    status: 'Ready for Build',
  });
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toContain('`acme/secret`, which is not among');
  expect(issue.turns()).toEqual([]);

  await team.person.linear.update(issue.id, { description: 'Target repo: shop' });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(await issue.record()).toMatchObject({ repo: 'acme/shop' });
});

test.concurrent('a hostile title gives a plain branch and runs nothing', async () => {
  const marker = join(team.dir, 'ran');
  const title = `--upload-pack=x $(touch ${marker}) \`touch ${marker}\` {{url}} ../..~^:?*[\\ 日本語.lock`;
  const [one, other] = await Promise.all([
    team.issueInReview({ title }),
    team.issueInReview({ title: '🎉' }),
  ]);
  const pull = await one.pull();

  expect(pull.title).toBe(`${one.key}: ${title}`);
  expect(pull.head.ref).toMatch(/^pawl\/eng-\d+-upload-pack-x-touch[a-z0-9-]+$/);
  expect((await other.pull()).head.ref).toMatch(/^pawl\/eng-\d+-i[0-9a-f]{6}$/);
  expect(existsSync(marker)).toBe(false);
});
