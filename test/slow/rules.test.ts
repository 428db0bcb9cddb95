import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Audit } from '../../activities/audit/audit.ts';
import { connectGitHub } from '../../activities/github/api.ts';
import { readVerdicts } from '../../activities/github/verdicts.ts';
import { ownFile, type TeamIssue } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';

const team = sharedTeam({
  config(config) {
    config.repos[0].previewProvider = 'vercel';
    config.lifecycle = {
      roles: { engineers: ['Person@sandbox.invalid'] },
      rules: [
        { to: 'building', evidence: '"On hold" not in labels' },
        { to: 'PM Review', evidence: 'preview_url != null OR "no-ui" in labels' },
        { to: 'readyToMerge', role: 'engineers' },
        { to: 'merging', evidence: 'github_approvals >= 1 AND changed_lines <= 3' },
      ],
    };
  },
});

const holds = async (issue: TeamIssue) =>
  (await issue.comments()).filter((body) => body.startsWith('## Held'));
const heldIn = (issue: TeamIssue, status: string) =>
  issue.until(`to be held in ${status}`, async () => {
    const report = await issue.report();
    return report?.reason === 'held' && report.status === status;
  });

async function approveOnGitHub(issue: TeamIssue) {
  const { octokit, repo } = team.person.github;
  await octokit.pulls.createReview({ ...repo, pull_number: (await issue.pull()).number, event: 'APPROVE' });
}

test('an issue waits for its preview and its approval, says so once, and goes on by itself', async () => {
  const issue = await team.issue({ status: 'Ready for Build' });
  await heldIn(issue, 'PR Open');
  const { head } = await issue.pull();
  await team.person.github.deploy('main', 'https://other-commit.example.com', 'vercel[bot]');
  await team.person.github.deploy(head.sha, 'https://other-host.example.com');
  await team.reconciled();
  expect(await issue.status()).toBe('PR Open');
  expect(await holds(issue)).toEqual([expect.stringContaining('preview_url is null')]);

  // This event names no branch, so only Pawl's own looking finds it.
  await team.person.github.deploy(head.sha, 'https://preview.example.com', 'vercel[bot]');
  await issue.reaches('PM Review');
  await issue.approve();
  await heldIn(issue, 'Ready to Merge');
  expect(await issue.lastComment()).toContain('github_approvals >= 1 (github_approvals is 0)');
  expect(await issue.lastComment()).not.toContain('changed_lines');

  await team.reconciled();
  const calls = (await issue.requests()).length;
  await team.reconciled();
  expect(await issue.requests()).toHaveLength(calls);

  await team.control.configure({ webhooks: { drop: true } });
  await approveOnGitHub(issue);
  await issue.reaches('Merged / Deployed');
  await team.control.configure({ webhooks: { drop: false } });
  expect(await issue.headlines()).toEqual(['Held', 'Ready for review', 'Held', 'Merged']);
  expect(issue.turns()).toHaveLength(1);
});

test('dragging a held issue onward skips nothing', async () => {
  const issue = await team.issue({
    status: 'Ready for Build',
    labels: ['on hold'],
    agent: { build: (turn) => ownFile(turn, '// line\n'.repeat(4)).then(() => 'Done.') },
  });
  await heldIn(issue, 'Ready for Build');
  expect(issue.turns()).toEqual([]);
  await team.person.linear.update(issue.id, { labelIds: [] });
  await heldIn(issue, 'PR Open');

  await issue.move('Ready to Merge');
  await heldIn(issue, 'Ready to Merge');
  expect(await issue.headlines()).not.toContain('Ready for review');
  await team.person.linear.addLabel(issue.id, 'No-UI');
  await issue.reaches('PM Review');

  await approveOnGitHub(issue);
  await issue.approve();
  await heldIn(issue, 'Ready to Merge');
  await issue.move('Merging');
  await heldIn(issue, 'Merging');
  expect(await issue.lastComment()).toContain('changed_lines <= 3 (changed_lines is 4)');
  expect((await issue.pull()).merged).toBe(false);
});

test('an approval on GitHub counts only for its commit, and only until its giver asks for changes', async () => {
  const issue = await team.issueInReview({ labels: ['no-ui'] });
  const { octokit, repo } = team.person.github;
  const { number, base } = await issue.pull();
  const review = (fields: object) =>
    octokit.pulls.createReview({ ...repo, pull_number: number, body: 'So.', ...fields });
  const api = connectGitHub({
    github: { apiUrl: team.sandbox.info.github.url },
    env: { GITHUB_TOKEN: team.sandbox.info.github.humanToken },
    envFile: '.env',
  });
  const verdicts = async () =>
    readVerdicts(api, 'acme/shop', { number, commits: [(await issue.pull()).head.sha] });

  await review({ event: 'APPROVE', commit_id: base.sha });
  expect(await verdicts()).toEqual({ approvals: 0, changesRequested: false });
  for (const event of ['APPROVE', 'APPROVE', 'COMMENT']) await review({ event });
  expect(await verdicts()).toEqual({ approvals: 1, changesRequested: false });
  await review({ event: 'REQUEST_CHANGES' });
  expect(await verdicts()).toEqual({ approvals: 0, changesRequested: true });
});

test("the audit tells Pawl's moves from people's, finds the circle, and keeps a title as text", async () => {
  const title = '<script>alert(1)</script> & "more"';
  const issue = await team.issue({ title, agent: { build: () => 'BLOCKED: which one?' } });
  for (const turn of [0, 1]) {
    await issue.move('Ready for Build');
    await issue.turn('build', turn);
    await issue.reaches('Blocked');
  }
  const untouched = await team.issue();

  const { stdout, code } = await team.cli('audit', '--since', '1h', '--json', '--html', 'audit.html');
  const { issues }: Audit = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(issues.map(({ key }) => key)).not.toContain(untouched.key);
  const found = issues.find(({ key }) => key === issue.key)!;
  expect(found).toMatchObject({
    title,
    circling: true,
    progress: 4,
    motion: 2,
    spendWithoutProgress: { turns: 2 },
  });
  expect(found.moves.slice(0, 3)).toMatchObject([
    { role: 'person', from: 'Backlog', to: 'Ready for Build', verdict: 'progress' },
    { role: 'pawl', to: 'Building', verdict: 'progress', evidence: { open_blockers: 0 } },
    { role: 'pawl', to: 'Blocked', verdict: 'motion' },
  ]);
  const page = await readFile(join(team.dir, 'audit.html'), 'utf8');
  expect(page).toContain('&lt;script&gt;alert(1)');
  expect(page).not.toMatch(/<script|<link|src=/);
  expect((await team.cli('audit')).stdout).toContain(`${issue.key} is circling`);
});
