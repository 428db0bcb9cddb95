import type { Audit } from '../../activities/audit/audit.ts';
import { eventually } from '../support/eventually.ts';
import { startNewcomer } from './newcomer.ts';

test('init, a label, one comment and an approval take an issue of a stock team from Todo to Done, in at most 20 calls to Linear', async () => {
  const settings = { ci: { mode: 'pass' }, webhooks: { drop: false }, gitIntegration: true } as const;
  const newcomer = await startNewcomer({ inReview: true, settings });
  const { office, cli, agents, flags } = newcomer;
  const { linear, github } = office.person;
  try {
    const statuses = await linear.teamStatuses();
    const init = await cli.run(['init', '--yes', ...flags], { env: office.keys });
    expect(init.code === 0 || init.stderr).toBe(true);
    await newcomer.hearWebhooks();
    await newcomer.tune({ reconcile: '1h' });
    await newcomer.up();
    const callsToLinear = async () =>
      (await office.control.requests()).filter(({ service }) => service === 'linear');
    await eventually('the first poll', async () =>
      (await callsToLinear()).some(({ operation }) => operation === 'ActiveIssues'),
    );

    const { key } = await linear.createIssue({ title: 'Add a feature', status: 'Todo' });
    const other = await linear.createIssue({ title: 'Not for Pawl', status: 'Todo' });
    const hasHad = (count: number) =>
      eventually(
        async () =>
          `status ${count}: ${JSON.stringify([await linear.statuses(key), await linear.comments(key)])}`,
        async () => (await linear.statuses(key)).length >= count,
      );
    const before = (await callsToLinear()).length;
    await linear.addLabel(key, 'pawl');
    await hasHad(3);
    await linear.comment(key, '@pawl call it Zed');
    await hasHad(5);
    expect((await cli.run(['status'])).stdout).toMatch(/ENG-1 +Add a feature +In Review \(PM Review\)/);
    await github.approve(1);
    await hasHad(6);
    await office.control.deliveriesIdle();

    const operations = (await callsToLinear()).map(({ operation }) => operation);
    // Start-up may ask for a second pass, which can come this late.
    const startUp = ['ActiveIssues', 'ChangedIssues'].map((name) => operations.indexOf(name, before));
    const isLate = !operations.slice(0, before).includes('ChangedIssues');
    const calls = operations.filter((_name, at) => at >= before && !(isLate && startUp.includes(at)));
    expect(await linear.statuses(key)).toEqual([
      'Todo',
      'In Progress',
      'In Review',
      'In Progress',
      'In Review',
      'Done',
    ]);
    expect([(await github.pull(1)).merged, agents.turns.map(({ task }) => task)]).toEqual([
      true,
      ['build', 'revise'],
    ]);
    expect([await linear.teamStatuses(), await linear.attachments(other.key)]).toEqual([statuses, []]);

    const { issues }: Audit = JSON.parse((await cli.run(['audit', '--json'])).stdout);
    expect(issues).toMatchObject([{ key, status: 'Done', phase: 'merged', motion: 1, spend: { turns: 2 } }]);
    expect(issues[0]!.moves.map(({ to, role, by }) => `${to}: ${by ?? role}`)).toEqual([
      'Ready for Build: Person',
      'Building: pawl',
      'PR Open: pawl',
      'PM Review: pawl',
      'Needs Revision: Person',
      'Revising: pawl',
      'PM Review: pawl',
      'Ready to Merge: person',
      'Merging: pawl',
      'Merged / Deployed: pawl',
    ]);
    expect(calls.length <= 20 || calls.join()).toBe(true);
  } finally {
    await newcomer.close();
  }
});
