import { REPO_FILES, VALIDATE } from '../../e2e/commands.ts';
import { storiesAbout } from '../story.ts';

const story = storiesAbout('parents', {
  config(config, owner) {
    config.repos.push({ repo: `${owner}/api`, validate: [VALIDATE] });
    Object.assign(config.lifecycle, { planning: 'optional', engineeringReview: false });
  },
});
const simple = storiesAbout('parents on the simple board', {
  stock: true,
  settings: { webhooks: { drop: true } },
  config: (config) => (config.lifecycle.board = 'simple'),
});

const listOf = async (parent) => (await parent.comments()).find((body) => body.startsWith('## Sub-issues'));
const shows = (parent, text: string) =>
  parent.until(text, async () => (await listOf(parent))?.includes(text));

story('sub-issues are built in order, each in its repo, and the parent ends after them', async (team) => {
  const api = `${team.owner}/api`;
  await team.control.addRepo(api, { files: REPO_FILES });
  const parent = await team.issue({ labels: ['requires-plan'] });
  const second = await team.issue({ parent: parent.id, description: `Target repo: ${team.repo}` });
  const first = await team.issue({ parent: parent.id, description: `Target repo: ${api}`, repo: api });
  const dropped = await team.issue({ parent: parent.id, status: 'Canceled' });
  await team.linear.addBlocker(second.id, first.id);
  await parent.move('Ready for Build');

  await first.reaches('PM Review');
  await second.waitsFor('blocked_by_issue');
  await first.move('Ready to Merge');
  await second.reaches('PM Review');
  await shows(parent, '1 of 3 done, and 1 canceled');
  expect(await parent.status()).toBe('Building');

  await second.move('Ready to Merge');
  await parent.ends();
  expect([(await first.record()).repo, (await second.record()).repo]).toEqual([api, team.repo]);
  expect([await parent.status(), await parent.headlines()]).toEqual([
    'Merged / Deployed',
    ['Sub-issues', 'Done'],
  ]);
  expect([parent.turns(), await parent.pulls(), await dropped.status()]).toEqual([[], [], 'Canceled']);
});

story(
  'whoever may start the parent stands behind its sub-issues, which are planned if it was to be',
  async (team) => {
    const { viewer } = await team.linear.graphql('{ viewer { email } }');
    await team.configure((config) =>
      Object.assign(config.lifecycle, { roles: { leads: [viewer.email] }, starters: 'leads' }),
    );
    const parent = await team.issue();
    const child = await team.issue({ parent: parent.id, description: `Target repo: ${team.repo}` });
    await parent.move('Ready for Planning');
    await child.reaches('PM Review');
    expect([await child.headlines(), parent.turns()]).toEqual([['Plan', 'Ready for review'], []]);
  },
);

simple('a label starts them, and by polling alone the parent ends', async (team) => {
  const parent = await team.issue({ status: 'Todo' });
  const child = await team.issue({ parent: parent.id });
  const taken = await team.issue({ parent: parent.id, status: 'In Progress' });
  await team.linear.addLabel(parent.id, 'pawl');
  await child.waitsFor('review');
  await child.comment('@pawl merge');
  await shows(parent, '1 of 2 done');
  expect([await team.linear.labels(taken.id), taken.turns()]).toEqual([[], []]);

  await taken.move('Done');
  await parent.ends();
  expect([await parent.statuses(), parent.turns()]).toEqual([['Backlog', 'Todo', 'In Progress', 'Done'], []]);
});

simple('a parent whose sub-issues are all canceled asks, and is built if a person says so', async (team) => {
  const parent = await team.issue({ status: 'Todo' });
  const child = await team.issue({ parent: parent.id, status: 'In Progress' });
  await team.linear.addLabel(parent.id, 'pawl');
  await parent.waitsFor('children');
  await child.move('Canceled');
  await parent.waitsFor('blocked');
  await parent.comment('@pawl build it yourself');
  await parent.waitsFor('review');
});
