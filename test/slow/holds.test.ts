import type { Audit } from '../../activities/audit/audit.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';

const team = sharedTeam({
  config(config) {
    config.repos[0].previewProvider = 'deployments';
    config.lifecycle = {
      rules: [
        { to: 'pmReview', evidence: 'checks_passed AND preview_url != null' },
        { to: 'revising', evidence: '"frozen" not in labels' },
      ],
    };
  },
});

const heldIn = (issue: TeamIssue, status: string) =>
  issue.until(`to be held in ${status}`, async () => {
    const report = await issue.report();
    return report?.reason === 'held' && report.status === status;
  });
const preview = async (issue: TeamIssue) =>
  team.person.github.deploy((await issue.pull()).head.sha, 'https://preview.example.com');

async function restartWith(change: Parameters<typeof team.configure>[0]) {
  await team.down();
  await team.configure(change);
  await team.up();
}

test('a revision waits for the rules before it begins, and again before its summary', async () => {
  const issue = await team.issue({ status: 'Ready for Build', labels: ['frozen'] });
  await heldIn(issue, 'PR Open');
  await preview(issue);
  await issue.reaches('PM Review');

  await issue.comment('Make it blue.');
  await issue.move('Needs Revision');
  await heldIn(issue, 'Needs Revision');
  await team.person.linear.update(issue.id, { labelIds: [] });
  await heldIn(issue, 'Revising');
  expect((await issue.headlines()).at(-1)).toBe('Held');
  expect((await issue.record())!.handoffs).toHaveLength(1);

  await preview(issue);
  await issue.reaches('PM Review');
  const record = (await issue.record())!;
  expect(record).toMatchObject({ attempt: 1, revisions: 1, revision: null });
  expect(record.handoffs.at(-1)!.sha).toBe((await issue.pull()).head.sha);
  expect(issue.turns('revise')).toHaveLength(1);
});

test('after a restart, an issue that is held in review follows the changed rules', async () => {
  const issue = await team.issue({ status: 'Ready for Build' });
  await heldIn(issue, 'PR Open');
  await issue.move('PM Review');
  await heldIn(issue, 'PM Review');
  await restartWith((config) => {
    config.lifecycle.rules = [{ to: 'pmReview', evidence: 'checks_passed' }];
    config.waits.checks = '5s';
  });
  await issue.waitsFor('review');
  expect((await issue.headlines()).at(-1)).toBe('Ready for review');
});

test('checks that never pass end the hold in Blocked', async () => {
  await team.control.configure({ ci: { mode: 'hang' } });
  const issue = await team.issue({ status: 'Ready for Build' });
  await issue.reaches('Blocked');
  expect(await issue.headlines()).toEqual(['Held', 'Blocked (`evidence_timed_out`)']);
  expect(await issue.lastComment()).toContain('checks_passed is false');
});

test('the audit reads past the first page of issues, and of moves', async () => {
  await team.down();
  const issues = [];
  for (let count = 0; count < 21; count++) issues.push(await team.issue({ status: 'Ready for Build' }));
  const restless = issues[0]!;
  for (let count = 0; count < 22; count++) {
    await restless.move('Backlog');
    await restless.move('Ready for Build');
  }
  const audit: Audit = JSON.parse((await team.cli('audit', '--json')).stdout);
  expect(audit.issues.map(({ key }) => key)).toEqual(expect.arrayContaining(issues.map(({ key }) => key)));
  expect(audit.issues.find(({ key }) => key === restless.key)!.moves).toHaveLength(45);
});
