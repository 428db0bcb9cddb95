import { REPO_FILES, VALIDATE } from '../../e2e/commands.ts';
import { ownFile } from '../../e2e/team-issue.ts';
import { storiesAbout } from '../story.ts';

const story = storiesAbout('building', { config: (config) => (config.limits.fixAttempts = 2) });
const withTwoRepos = story.with({
  config(config, owner) {
    config.repos[0].teams = ['ENG'];
    config.repos.push({
      repo: `https://github.com/${owner}/red.git`,
      validate: [VALIDATE],
      labels: [' RED '],
    });
  },
});

story('failed validation goes back to the same Builder with the output', async (team) => {
  const build = async (turn) => {
    await ownFile(turn, turn.index === 0 ? 'BROKEN by a typo' : 'fixed');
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

story('an issue is blocked twice, and then built from what was kept', async (team) => {
  const build = async (turn) => {
    if (turn.index === 0) await turn.write({ 'src/kept.js': 'from the first turn' });
    if (turn.index === 3) return { exit: 7, reply: 'out of ideas' };
    await ownFile(turn, turn.index < 3 ? `BROKEN ${turn.index}` : 'fixed');
    return 'Done.';
  };
  const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
  await issue.waitsFor('blocked');
  expect(issue.turns()).toHaveLength(3);
  expect(await issue.lastComment()).toMatch(/Validation fails[^]*What to do[^]*BROKEN 2[^]*What was kept/);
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
  expect(await team.git.readFile((await issue.pull()).head.sha, 'src/kept.js')).toBe('from the first turn');
  expect(await issue.record()).toMatchObject({ attempt: 3 });
});

story('a Builder that changes nothing is asked again up to the cap', async (team) => {
  const issue = await team.issue({ status: 'Ready for Build', agent: { build: () => 'Done, honestly.' } });
  await issue.reaches('Blocked');
  expect(issue.turns().map(({ prompt }) => prompt.includes('had no changes'))).toEqual([false, true, true]);
  expect(await issue.headlines()).toEqual(['Blocked (`no_changes`)']);
});

async function blockedOnItsBase(team, agent = {}) {
  const repo = `${team.owner}/red`;
  await team.control.addRepo(repo, { files: { ...REPO_FILES, 'src/old.js': 'BROKEN' } });
  const issue = await team.issue({ labels: ['red'], repo, status: 'Ready for Build', agent });
  await issue.reaches('Blocked');
  expect(issue.turns()).toEqual([]);
  expect(await issue.lastComment()).toMatch(
    /base branch itself fails[^]*meant to fix[^]*src\/old.js:1:BROKEN/,
  );
  return issue;
}

withTwoRepos('a base that fails costs no turn, and work goes on once it is fixed', async (team) => {
  const issue = await blockedOnItsBase(team);
  await issue.person.git.push('main', { 'src/old.js': 'fixed' });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(issue.turns()[0].prompt).not.toContain('is broken before any change of yours');
  expect((await issue.pull()).changed_files).toBe(1);
});

withTwoRepos(
  'an issue that is to fix the base is built when it is sent back in, with all its tries',
  async (team) => {
    const tries = [{ 'src/new.js': '' }, { 'src/old.js': 'fixed' }];
    const issue = await blockedOnItsBase(team, {
      build: (turn) => turn.write(tries.shift()).then(() => 'Fixed.'),
    });
    await issue.move('Ready for Build');
    await issue.reaches('PM Review');
    expect(issue.turns()).toHaveLength(2);
    expect(issue.turns()[0].prompt).toMatch(/broken before any change of yours[^]*src\/old.js:1:BROKEN/);
  },
);

story("a repo outside the config's list is never touched", async (team) => {
  const secret = `${team.owner}/secret`;
  await team.control.addRepo(secret, { files: REPO_FILES });
  const issue = await team.issue({
    description: `**Target repo:** https://github.com/${secret}`,
    status: 'Ready for Build',
  });
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toContain(`\`${secret}\`, which is not among`);
  expect(issue.turns()).toEqual([]);

  await team.linear.update(issue.id, { description: 'Target repo: shop' });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(await issue.record()).toMatchObject({ repo: team.repo });
});
