import { gate } from '../support/puppet/puppeteer.ts';
import { ownFile } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';

describe('with one agent slot', () => {
  const team = sharedTeam({ config: (config) => (config.agent.concurrency = 1) });

  test('agents run one at a time, most urgent first', async () => {
    const slot = gate();
    const alive: number[] = [];
    const build = async (turn) => {
      alive.push(team.agents.turns.filter((other) => other.alive).length);
      await slot.opened;
      await ownFile(turn);
      return 'Done.';
    };
    const first = await team.issue({ status: 'Ready for Build', agent: { build } });
    await first.turn('build');
    const queued = [];
    for (const priority of [0, 4, 2, 3, 1])
      queued.push(await team.issue({ priority, status: 'Ready for Build', agent: { build } }));
    await first.until('to hold the only slot', async () => {
      const { issues } = JSON.parse((await team.cli('status', '--json')).stdout);
      return issues.filter(({ detail }) => detail === 'Waiting for a free agent slot.').length === 5;
    });
    slot.open();
    await Promise.all(queued.map((issue) => issue.reaches('PM Review')));

    const [none, low, high, medium, urgent] = queued.map(({ key }) => key);
    expect(team.agents.turns.map(({ subject }) => subject)).toEqual([
      first.key,
      urgent,
      high,
      medium,
      low,
      none,
    ]);
    expect(alive).toEqual([1, 1, 1, 1, 1, 1]);
  });
});

describe('limited to a label, with Engineering Review waived, and short stays missing from the history', () => {
  const team = sharedTeam({
    settings: { shortestSpanMs: 600_000 },
    config(config) {
      config.linear.only = { labels: ['Agent'] };
      config.lifecycle = { engineeringReview: false };
      Object.assign(config.waits, { checks: '8s', checksGrace: '7s', reconcile: '1s' });
    },
  });

  const withCi = async (ci) => {
    const issue = await team.issue({ labels: ['agent'] });
    await team.control.configure({ ciByBranch: { [`pawl/${issue.key.toLowerCase()}-`]: ci } });
    await issue.move('Ready for Build');
    await issue.reaches('PM Review');
    await issue.move('Ready to Merge');
    return issue;
  };

  test('an issue waits for the label, and PM Review leads straight to the merge', async () => {
    const issue = await team.issue({ status: 'Ready for Build' });
    await team.reconciled();
    expect(await issue.described()).toBeNull();

    await team.person.linear.addLabel(issue.id, 'agent');
    await issue.reaches('PM Review');
    await issue.move('Ready to Merge');
    await issue.reaches('Merged / Deployed');
  });

  test('a check that registers late is waited for', async () => {
    const issue = await withCi({ mode: 'fail', registerAfterMs: 3000 });
    await issue.turn('revise');
    expect((await issue.pull()).merged).toBe(false);
  });

  test('a check that never ends blocks the issue at the deadline', async () => {
    const issue = await withCi({ mode: 'hang' });
    await issue.reaches('Blocked');
    expect((await issue.record())?.blockedBy).toBe('checks_timed_out');
  });
});

describe('with issues waiting in review', () => {
  const team = sharedTeam({
    config: (config) => Object.assign(config.waits, { reconcile: '300ms', overlap: '1ms' }),
  });

  async function callsPerPass() {
    // GitHub and the Date header count whole seconds, so the last change takes a moment to leave the window.
    for (let count = 0; count < 5; count++) await team.reconciled();
    const from = (await team.control.requests()).length;
    for (let count = 0; count < 3; count++) await team.reconciled();
    const calls = (await team.control.requests()).slice(from).map(({ operation }) => operation);
    const passes = calls.filter((name) => name === 'ActiveIssues').length;
    return { kinds: [...new Set(calls)].toSorted(), perPass: Math.round(calls.length / passes) };
  }

  test('a reconcile pass costs the same three calls for one issue as for eight', async () => {
    await team.issueInReview();
    const withOne = await callsPerPass();
    await Promise.all(Array.from({ length: 7 }, () => team.issueInReview()));
    expect(withOne).toEqual({
      kinds: ['ActiveIssues', 'ChangedIssues', 'GET /repos/{owner}/{repo}/pulls'],
      perPass: 3,
    });
    expect(await callsPerPass()).toEqual(withOne);
  });
});
