import { forEver, gate } from '../support/puppet/puppeteer.ts';
import { ownFile, PLAYS } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';

const team = sharedTeam();

test.concurrent('a reply that is lost after each write changes nothing', async () => {
  const issue = await team.issue();
  const lose = (service: 'linear' | 'github', operation: string, bodyIncludes?: string, times = 1) =>
    team.control.inject({ kind: 'lost_reply', service, operation, subject: issue.key, bodyIncludes, times });
  const faults = await Promise.all([
    lose('linear', 'MoveIssue', undefined, 7),
    ...['# Plan', 'Ready for review', '## Merged'].map((text) => lose('linear', 'CreateComment', text)),
    lose('github', 'git push'),
    lose('github', 'POST /repos/{owner}/{repo}/pulls'),
    lose('github', 'PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge'),
  ]);
  await issue.move('Ready for Planning');
  await issue.reaches('PM Review');
  await issue.approve();
  await issue.waitsFor('done');

  expect(await Promise.all(faults.map((fault) => fault.hits()))).toEqual([7, 1, 1, 1, 1, 1, 1]);
  expect(await issue.headlines()).toEqual(['Plan', 'Ready for review', 'Merged']);
  expect(await issue.statuses()).toHaveLength(11);
  expect(issue.turns().map(({ task }) => task)).toEqual(['plan', 'build']);
  expect(await issue.pulls()).toHaveLength(1);
  expect(
    (await team.person.git.log('main')).filter(({ message }) => message.startsWith(`${issue.key}:`)),
  ).toHaveLength(1);
});

test.concurrent("a lost reply to the record's write leaves one record", async () => {
  const build = async (turn) => {
    await ownFile(turn, turn.index === 0 ? 'BROKEN' : 'mended');
    return 'Done.';
  };
  const issue = await team.issue({ agent: { build } });
  const lost = await team.control.inject({
    kind: 'lost_reply',
    service: 'linear',
    operation: 'SaveRecord',
    subject: issue.key,
  });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect([await lost.hits(), (await team.person.linear.attachments(issue.id)).length]).toEqual([1, 1]);
});

test.concurrent("Linear's rate limit is waited out, and the running agent is not disturbed", async () => {
  const finish = gate();
  const build = async (turn) => {
    await finish.opened;
    await ownFile(turn);
    return 'Done.';
  };
  const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
  const turn = await issue.turn('build');
  await team.control.inject({ kind: 'rate_limit', forMs: 3000, service: 'linear', subject: issue.key });
  await team.person.linear.update(issue.id, { priority: 1 });
  // Several reads may meet the limit, so each one's tries are counted apart.
  const triesAfterLimit = async () =>
    ((await (await issue.workflow()).fetchHistory()).events ?? [])
      .map((event) => event.activityTaskStartedEventAttributes)
      .filter((started) => started?.lastFailure?.message?.includes('rate limit'))
      .map((started) => started!.attempt);
  await issue.until('to be read once the limit is over', async () => (await triesAfterLimit()).length > 0);
  expect(turn.alive).toBe(true);
  finish.open();
  await issue.reaches('PM Review');

  expect(issue.turns()).toHaveLength(1);
  // Retries at the usual 200 ms would take five tries.
  expect(new Set(await triesAfterLimit())).toEqual(new Set([2]));
});

test.concurrent('an outage of either service is waited out', async () => {
  const issue = await team.issue();
  const fail = (service: 'linear' | 'github') =>
    team.control.inject({ kind: 'server_error', service, subject: issue.key, times: 3 });
  const outages = [await fail('linear'), await fail('github')];
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect([await outages[0]!.hits(), await outages[1]!.hits(), await issue.headlines()]).toEqual([
    3,
    3,
    ['Ready for review'],
  ]);
});

test.concurrent(
  'an issue that is canceled while GitHub is down gets no push and no pull request afterwards',
  async () => {
    const issue = await team.issue();
    const outage = await team.control.inject({
      kind: 'server_error',
      service: 'github',
      operation: 'git push',
      subject: issue.key,
      times: 999,
    });
    await issue.move('Ready for Build');
    await outage.hit();
    await issue.move('Canceled');
    await issue.until('to end', async () => (await issue.described())?.status.name === 'COMPLETED');
    await outage.release();
    expect(
      (await team.person.git.branches()).filter((name) => name.includes(`${issue.key.toLowerCase()}-`)),
    ).toEqual([]);
  },
);

test.concurrent('Blocked stops the agent while a read of the pull request is stuck', async () => {
  const build = (turn) => (turn.index === 0 ? PLAYS.build!(turn) : forEver);
  const issue = await team.issueInReview({ agent: { build } });
  await issue.move('Ready for Build');
  const turn = await issue.turn('build', 1);
  const operation = 'GET /repos/{owner}/{repo}/pulls/{pull_number}';
  const outage = await team.control.inject({
    kind: 'server_error',
    service: 'github',
    operation,
    subject: issue.key,
    times: 999,
  });
  await team.person.linear.update(issue.id, { priority: 2 });
  await outage.hit();
  await issue.move('Blocked');
  await issue.waitsFor('blocked');
  expect(turn.alive).toBe(false);
});

test.concurrent('a permanent error is not retried, and blocks the issue with its cause', async () => {
  const issue = await team.issue();
  const refusal = await team.control.inject({
    kind: 'permanent_error',
    service: 'linear',
    operation: 'Discussion',
    subject: issue.key,
    times: 99,
  });
  await issue.move('Ready for Build');
  await issue.reaches('Blocked');
  expect([await refusal.hits(), await issue.lastComment()]).toEqual([
    1,
    expect.stringContaining('Linear refused Discussion'),
  ]);
});

test.concurrent('when not even Blocked can be written, the workflow rests and says why', async () => {
  const issue = await team.issue();
  const refusal = await team.control.inject({
    kind: 'permanent_error',
    service: 'linear',
    operation: 'MoveIssue',
    subject: issue.key,
    times: 99,
  });
  await issue.move('Ready for Build');
  await issue.until('to rest', async () =>
    (await issue.report())?.detail.includes('Linear refused MoveIssue'),
  );
  await team.reconciled();
  // Once to Building, and once to Blocked.
  expect(await refusal.hits()).toBe(2);

  await refusal.release();
  await team.cli('start', issue.key);
  await issue.reaches('PM Review');
});
