import { ownFile, PLAN } from '../../e2e/team-issue.ts';
import { forEver, gate } from '../../support/puppet/puppeteer.ts';
import { storiesAbout } from '../story.ts';
import type { Team } from '../team.ts';

const story = storiesAbout('people come first');

/** The first turn edits a file and never ends. The next finishes the work. */
const interrupted = {
  async build(turn) {
    if (turn.index > 0) return 'Finished.';
    await ownFile(turn, 'half done');
    turn.hasWritten = true;
    return forEver;
  },
};

async function issueInMidBuild(team: Team) {
  const issue = await team.issue({ status: 'Ready for Build', agent: interrupted });
  const turn = await issue.turn('build');
  await issue.until('to have an edit', () => 'hasWritten' in turn);
  return { issue, turn };
}

for (const [status, reason] of [
  ['Blocked', 'blocked'],
  ['Canceled', 'done'],
  ['Duplicate', 'done'],
  ['Plan Review', 'set_aside'],
  ['Backlog', 'set_aside'],
])
  story(`a move to ${status} ends the agent, writes nothing, and keeps the work`, async (team) => {
    const { issue, turn } = await issueInMidBuild(team);
    const writes = await issue.writes();
    await issue.move(status);
    await issue.waitsFor(reason);
    expect(turn.alive).toBe(false);
    expect(await issue.writes()).toEqual(writes);

    await issue.move('Ready for Build');
    await issue.reaches('PM Review');
    expect(await team.git.readFile((await issue.pull()).head.sha, issue.file)).toBe('half done');
  });

story('in Blocked, not even a merge on GitHub causes a write', async (team) => {
  const issue = await team.issueInReview();
  await issue.move('Blocked');
  await issue.waitsFor('blocked');
  const writes = await issue.writes();
  await team.github.mergePull((await issue.pull()).number);
  await team.reconciled();
  await team.reconciled();
  expect([await issue.status(), await issue.writes()]).toEqual(['Blocked', writes]);
});

story("a person's move just before Pawl's own is not overwritten", async (team) => {
  const planning = gate();
  const issue = await team.issue({
    status: 'Ready for Planning',
    agent: { plan: () => planning.opened.then(() => PLAN) },
  });
  const comment = await team.control.inject({
    kind: 'hold',
    when: 'after',
    service: 'linear',
    operation: 'CreateComment',
    subject: issue.id,
  });
  planning.open();
  await comment.hit();
  await issue.move('Backlog');
  await comment.release();
  await issue.waitsFor('set_aside');
  expect(await issue.statuses()).toEqual(['Backlog', 'Ready for Planning', 'Planning', 'Backlog']);
});

story("people's own issues get no workflow and cost no call", async (team) => {
  const issue = await team.issue();
  await issue.comment('I will do this one myself.');
  for (const status of ['Planning', 'Building', 'PM Review', 'Ready to Merge', 'Merging'])
    await issue.move(status);
  await team.reconciled();
  expect([await issue.described(), await issue.requests()]).toEqual([null, []]);
});

story('`pawl start` hands over an issue that a person dragged to Building', async (team) => {
  const issue = await team.issue({ status: 'Building' });
  await issue.start();
  await issue.reaches('PM Review');
  expect(await issue.statuses()).toEqual(['Backlog', 'Building', 'PR Open', 'PM Review']);
});

story("Pawl's own pull request for another issue is not someone else's", async (team) => {
  const named = await team.issue();
  const other = await team.issueInReview({ title: `Groundwork for ${named.key}` });
  expect((await other.pull()).body).toContain(`Ignore ${other.key}, Ignore ${named.key}`);
  await named.move('Ready for Build');
  await named.reaches('PM Review');
});

story("an issue with someone else's open pull request is left alone", async (team) => {
  const issue = await team.issue();
  const branch = `${issue.key.toLowerCase()}-my-own-way`;
  await team.git.push(branch, { 'mine.txt': '' });
  await team.github.openPull({ head: branch, title: 'My own way' });
  await issue.move('Ready for Build');
  await issue.waitsFor('foreign_pull_request');

  await issue.start();
  await team.reconciled();
  await issue.waitsFor('foreign_pull_request');
  expect([await issue.writes(), issue.turns()]).toEqual([[], []]);
});

story('`pawl cancel` stops the agent until `pawl start`', async (team) => {
  const { issue, turn } = await issueInMidBuild(team);
  await issue.cancel();
  await issue.waitsFor('stopped');
  expect(turn.alive).toBe(false);
  await team.reconciled();
  expect([await issue.status(), issue.turns().length]).toEqual(['Building', 1]);

  await issue.start();
  await issue.reaches('PM Review');
  expect(await issue.headlines()).toEqual([expect.stringContaining('Stopped, as asked'), 'Ready for review']);
});
