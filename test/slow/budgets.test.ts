import { PersonInLinear } from '../../sandbox/person/linear.ts';
import { forEver } from '../support/puppet/puppeteer.ts';
import { ownFile } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';

const team = sharedTeam({
  config: (config) => (config.budget = { turns: 2 }),
  settings: { hideEarlyHistory: false },
});

test.concurrent(
  "at its cap an issue is Blocked with its work kept, and only a person's move grants more",
  async () => {
    const build = async (turn) => {
      if (turn.index < 2) await turn.write({ [`src/try-${turn.index}.js`]: 'kept' });
      await ownFile(turn, turn.index < 2 ? `BROKEN ${turn.index}` : 'mended');
      return 'Done.';
    };
    const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
    await issue.waitsFor('blocked');
    expect(await issue.lastComment()).toMatch(/over_budget[^]*budget of 2 turns.*unknown cost, 2 turns/);

    await team.cli('start', issue.key);
    const app = new PersonInLinear({
      ...team.sandbox.info.linear,
      humanToken: await team.control.linearAppToken(),
    });
    await app.move(issue.id, 'Ready for Build');
    await issue.reaches('Blocked');
    expect(issue.turns()).toHaveLength(2);

    await issue.move('Ready for Build');
    await issue.reaches('PM Review');
    expect(await issue.lastComment()).toMatch(/try-0[^]*try-1[^]*3 turns/);
  },
);

test.concurrent('a turn that a move cut short still counts', async () => {
  const issue = await team.issue({ status: 'Ready for Build', agent: { build: () => forEver } });
  for (const index of [0, 1]) {
    await issue.turn('build', index);
    await issue.move('Backlog');
    await issue.waitsFor('set_aside');
    expect((await issue.report())?.spend.turns).toBe(index + 1);
    await issue.move('Ready for Build');
  }
  await issue.reaches('Blocked');
  expect([issue.turns().length, (await issue.record())?.blockedBy]).toEqual([2, 'over_budget']);
});

test.concurrent(
  'uploads in the description and in comments reach the agent as files outside the repo',
  async () => {
    const upload = (name: string, type: string) =>
      team.person.linear.upload(name, type, Buffer.from(`bytes of ${name};`));
    let seen = '';
    const build = async (turn) => {
      const paths = [...turn.prompt.matchAll(/: `(\/.*)`$/gm)].map(([, path]) => `'${path}'`);
      seen = (await turn.shell(`cat ${paths.join(' ')}; git status --porcelain`)).output;
      await ownFile(turn);
      return 'Done.';
    };
    const missing = `${team.sandbox.info.linear.uploadsUrl}/no/such-file`;
    const description = `![mock-up](${await upload('mock.png', 'image/png')}) and [old.pdf](${missing})`;
    const issue = await team.issue({ description, agent: { build } });
    await issue.comment(`See [error_log.txt](${await upload('log.txt', 'text/plain')})`);
    await issue.move('Ready for Build');
    await issue.reaches('PM Review');

    expect(seen).toBe('bytes of mock.png;bytes of log.txt;');
    expect(issue.turns()[0]?.prompt).toMatch(/"old\.pdf" .*: not available, since it is missing/);
    expect(await issue.headlines()).not.toContain('Progress');
  },
);
