import { forEver, gate } from '../support/puppet/puppeteer.ts';
import { ownFile, PLAN } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';

const early: { key: string; id: string }[] = [];
const team = sharedTeam({ config: (config) => (config.waits.reconcile = '1s') }, async ({ person }) => {
  for (let count = 0; count < 3; count++) {
    early.push(await person.linear.createIssue({ title: 'From before', status: 'Ready for Build' }));
  }
});

/** The first turn edits a file and never ends. The next finishes the work. */
const interrupted = {
  async build(turn) {
    if (turn.index > 0) return 'Finished.';
    await ownFile(turn, 'half done');
    turn.hasWritten = true;
    return forEver;
  },
};

async function issueInMidBuild() {
  const issue = await team.issue({ status: 'Ready for Build', agent: interrupted });
  const turn = await issue.turn('build');
  await issue.until('to have an edit', () => 'hasWritten' in turn);
  return { issue, turn };
}

test.concurrent.each([
  ['Blocked', 'blocked'],
  ['Canceled', 'done'],
  ['Duplicate', 'done'],
  ['Plan Review', 'set_aside'],
  ['Backlog', 'set_aside'],
])('a move to %s ends the agent, writes nothing, and keeps the work', async (status, reason) => {
  const { issue, turn } = await issueInMidBuild();
  const writes = await issue.writes();
  await issue.move(status);
  await issue.waitsFor(reason);
  expect(turn.alive).toBe(false);
  expect(await issue.writes()).toEqual(writes);

  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(await team.person.git.readFile((await issue.pull()).head.sha, issue.file)).toBe('half done');
});

test.concurrent('in Blocked, not even a merge on GitHub causes a write', async () => {
  const issue = await team.issueInReview();
  await issue.move('Blocked');
  await issue.waitsFor('blocked');
  const writes = await issue.writes();
  await team.person.github.mergePull((await issue.pull()).number);
  await team.reconciled();
  await team.reconciled();
  expect([await issue.status(), await issue.writes()]).toEqual(['Blocked', writes]);
});

test.concurrent("a person's move just before Pawl's own is not overwritten", async () => {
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

test.concurrent("people's own issues get no workflow and cost no call", async () => {
  const issue = await team.issue();
  await issue.comment('I will do this one myself.');
  for (const status of ['Planning', 'Building', 'PM Review', 'Ready to Merge', 'Merging'])
    await issue.move(status);
  await team.reconciled();
  expect([await issue.described(), await issue.requests()]).toEqual([null, []]);
});

test.concurrent('`pawl start` hands over an issue that a person dragged to Building', async () => {
  const issue = await team.issue({ status: 'Building' });
  expect((await team.cli('start', issue.key)).code).toBe(0);
  await issue.reaches('PM Review');
  expect(await issue.statuses()).toEqual(['Backlog', 'Building', 'PR Open', 'PM Review']);
});

test.concurrent("Pawl's own pull request for another issue is not someone else's", async () => {
  const named = await team.issue();
  const other = await team.issueInReview({ title: `Groundwork for ${named.key}` });
  expect((await other.pull()).body).toContain(`Ignore ${other.key}, Ignore ${named.key}`);
  await named.move('Ready for Build');
  await named.reaches('PM Review');
});

test.concurrent("an issue with someone else's open pull request is left alone", async () => {
  const issue = await team.issue();
  const branch = `${issue.key.toLowerCase()}-my-own-way`;
  await team.person.git.push(branch, { 'mine.txt': '' });
  await team.person.github.openPull({ head: branch, title: 'My own way' });
  await issue.move('Ready for Build');
  await issue.waitsFor('foreign_pull_request');

  expect(await team.cli('start', issue.key)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("someone else's"),
  });
  expect([await issue.writes(), issue.turns()]).toEqual([[], []]);
});

test.concurrent(
  'issues that were ready before the first start are only listed, until a person starts them',
  async () => {
    const [byCommand, byMove, edited] = early.map(({ id, key }) => team.adopt({ id, key, url: '' }));
    expect(team.log.join('\n')).toMatch(
      /before Pawl came.*ENG-3, ENG-2, ENG-1|before Pawl came.*ENG-1, ENG-2, ENG-3/,
    );
    await team.person.linear.update(edited!.id, { title: 'Only edited' });
    await team.reconciled();

    const dry = await team.cli('start', byCommand!.key.toLowerCase(), '--dry-run', '--json');
    expect(JSON.parse(dry.stdout).issues).toMatchObject([
      { key: byCommand!.key, started: false, reason: 'build' },
    ]);
    for (const issue of [byCommand!, byMove!, edited!]) expect(await issue.described()).toBeNull();

    expect((await team.cli('start', byCommand!.key)).code).toBe(0);
    await byMove!.move('Ready for Planning');
    await Promise.all([byCommand!.reaches('PM Review'), byMove!.reaches('PM Review')]);
    expect([await edited!.described(), await edited!.writes()]).toEqual([null, []]);
  },
);

test.concurrent(
  '`pawl cancel` stops the agent until `pawl start`, and `status` and `logs` tell of it',
  async () => {
    const { issue, turn } = await issueInMidBuild();
    expect(await team.cli('cancel', issue.key)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('is stopped'),
    });
    expect(turn.alive).toBe(false);
    await team.reconciled();
    expect(issue.turns()).toHaveLength(1);

    const status = JSON.parse((await team.cli('status', issue.key, '--json')).stdout);
    expect(status).toMatchObject({
      key: issue.key,
      status: 'Building',
      reason: 'stopped',
      repo: 'acme/shop',
    });
    expect((await fetch(status.ui)).status).toBe(200);

    await team.cli('start', issue.key);
    await issue.reaches('PM Review');
    expect(await issue.headlines()).toEqual([expect.stringContaining('Stopped with'), 'Ready for review']);
    expect((await team.cli('logs', issue.key)).stdout).toMatch(
      /You are the Builder[^]*interrupted[^]*Finished\./,
    );
    expect((await team.cli('status')).stdout).toMatch(
      new RegExp(`${issue.key} .* PM Review .* Waiting for a person's review`),
    );
  },
);

test.concurrent(
  'the Web UI can find an issue by key, status and repo, and its activities have summaries',
  async () => {
    const issue = await team.issueInReview();
    const { workflow } = await team.temporal();
    const query = `PawlKey = '${issue.key}' AND PawlStatus = 'PM Review' AND PawlRepo = 'acme/shop'`;
    await issue.until('to be found', async () => (await workflow.count(query)).count === 1);

    const { events } = await (await issue.workflow()).fetchHistory();
    const scheduled = events!.filter((event) => event.activityTaskScheduledEventAttributes);
    const summaries = scheduled.map((event) => JSON.parse(String(event.userMetadata?.summary?.data)));
    expect(summaries).toEqual(
      expect.arrayContaining(['Read the issue', 'The Builder works', 'Open the pull request']),
    );
  },
);
