import { ownFile, type TeamIssue } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';
import { gate } from '../support/puppet/puppeteer.ts';

const team = sharedTeam({ config: (config) => (config.waits.progress = '300ms') });

/** An issue whose Builder works until the test lets it finish. */
async function longTurn(prepare?: (issue: TeamIssue) => Promise<unknown>) {
  const { open, opened } = gate();
  const build = (turn) => opened.then(() => ownFile(turn)).then(() => 'Done.');
  const issue = await team.issue({ agent: { build } });
  await prepare?.(issue);
  await issue.move('Ready for Build');
  const turn = await issue.turn('build');
  const shows = (text: string) =>
    issue.until(`to show ${text}`, async () => (await issue.lastComment()).includes(text));
  return { issue, turn, shows, finish: open };
}

test.concurrent('one comment follows a long turn, redacted, and ends with its outcome', async () => {
  const { issue, turn, shows, finish } = await longTurn();
  await turn.say('Reading the cart');
  await shows('Reading the cart');
  await turn.say(`Testing with ${team.secrets.GITHUB_TOKEN}`);
  await shows('Testing with');
  expect(await issue.lastComment()).not.toContain(team.secrets.GITHUB_TOKEN);

  finish();
  await issue.reaches('PM Review');
  expect(await issue.headlines()).toEqual(['Progress', 'Ready for review']);
  expect((await issue.comments())[0]).toContain('has finished its turn');
});

test.concurrent('a comment that Linear refuses does not fail the turn', async () => {
  const { issue, finish } = await longTurn(({ id }) =>
    team.control.inject({
      service: 'linear',
      kind: 'permanent_error',
      subject: id,
      bodyIncludes: '## Progress',
      times: 10_000,
    }),
  );
  await issue.until('to meet the fault', async () => (await issue.requests()).some(({ fault }) => fault));
  finish();
  await issue.reaches('PM Review');
  expect([await issue.headlines(), issue.turns().length]).toEqual([['Ready for review'], 1]);
});

test.concurrent('nothing is written once a person has moved the issue out', async () => {
  const { issue, shows } = await longTurn();
  await shows('had been working');
  await issue.move('Backlog');
  await issue.waitsFor('set_aside');
  expect(await issue.comments()).toEqual([expect.stringContaining('had been working')]);
});

test.concurrent('after `pawl cancel` it says so, and the turn that goes on takes it up again', async () => {
  const { issue, shows, finish } = await longTurn();
  await shows('had been working');
  await team.cli('cancel', issue.key);
  await issue.waitsFor('stopped');
  expect((await issue.comments())[0]).toContain('was interrupted');

  finish();
  await team.cli('start', issue.key);
  await issue.reaches('PM Review');
  expect(await issue.headlines()).toEqual([
    'Progress',
    expect.stringMatching(/^Stopped/),
    'Ready for review',
  ]);
  expect((await issue.comments())[0]).toContain('has finished its turn');
});
