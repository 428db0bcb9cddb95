import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { VALIDATE } from './commands.ts';
import { PLAN } from './team-issue.ts';
import { sharedTeam, type Team } from './team.ts';

const WHOLE_PATH = [
  'Backlog',
  'Ready for Planning',
  'Planning',
  'Ready for Build',
  'Building',
  'PR Open',
  'PM Review',
  'Engineering Review',
  'Ready to Merge',
  'Merging',
  'Merged / Deployed',
];

async function takeWholePath(team: Team) {
  const issue = await team.issue({ status: 'Ready for Planning' });
  await issue.reaches('PM Review');
  const reviewed = (await issue.pull()).head.sha;
  await issue.move('Engineering Review');
  await issue.until(
    'to be seen in review',
    async () => (await issue.report())?.status === 'Engineering Review',
  );
  await issue.move('Ready to Merge');
  await issue.waitsFor('done');

  expect(await issue.statuses()).toEqual(WHOLE_PATH);
  expect(await issue.headlines()).toEqual(['Plan', 'Ready for review', 'Merged']);
  expect(issue.turns().map(({ task }) => task)).toEqual(['plan', 'build']);
  expect(await issue.pulls()).toHaveLength(1);
  expect(await issue.pull()).toMatchObject({ merged: true, head: { sha: reviewed } });
  expect(await team.person.git.readFile('main', issue.file)).toBe('export {};\n');
  return issue;
}

describe("with every webhook sent three times, Pawl on the person's own key, and Linear's git integration on", () => {
  const team = sharedTeam({
    sameAccount: true,
    settings: { webhooks: { copies: 3 }, rewriteMarkdown: true, gitIntegration: true, mergeableNullReads: 2 },
    config(config) {
      config.waits.reconcile = '1h';
      config.git = {
        commitMessage: 'feat: {{title}}\n\nRefs {{url}}',
        pullRequestTitle: '[{{key}}] {{title}}',
        author: { name: 'Bot for {{key}}', email: 'bot@example.com' },
      };
    },
  });

  test('an issue is planned, built, reviewed and merged, with each write made once', async () => {
    const issue = await takeWholePath(team);
    const [plan, handoff, closing] = await issue.comments();
    const pull = await issue.pull();

    for (const heading of PLAN.match(/^## .*/gm)!) expect(plan).toContain(heading);
    for (const part of [
      'Added the feature',
      pull.html_url,
      pull.head.sha.slice(0, 7),
      `\`${issue.file}\` added`,
    ]) {
      expect(handoff).toContain(part);
    }
    expect(handoff).toContain(`\`${VALIDATE}\` passed`);
    expect(handoff).toMatch(/Model: not reported by the agent.*unknown cost, 2 turns/);
    expect(closing).toContain(pull.merge_commit_sha);

    const writes = await issue.writes();
    expect(writes.filter((name) => name === 'MoveIssue')).toHaveLength(7);
    expect(writes.filter((name) => name === 'CreateComment')).toHaveLength(3);
    expect((await issue.requests()).filter(({ service }) => service === 'linear').length).toBeLessThanOrEqual(
      35,
    );
    expect(
      (await team.control.deliveries()).filter(
        ({ outcome, status }) => outcome !== 'pending' && status !== 200,
      ),
    ).toEqual([]);
    expect(await readdir(join(team.dataDir, 'workspaces'))).toEqual([]);
  });

  test('each move is recorded with its evidence, and commits follow the templates', async () => {
    const issue = await team.issueInReview({ title: 'Count apples' });
    const pull = await issue.pull();

    expect(pull.title).toBe(`[${issue.key}] Count apples`);
    expect((await team.person.git.log(pull.head.sha))[0]).toMatchObject({
      author: `Bot for ${issue.key} <bot@example.com>`,
      message: expect.stringMatching(
        new RegExp(`^feat: Count apples\n\nRefs http.*${issue.key}\n\nCo-authored-by: Person <.+>$`),
      ),
    });
    expect(await issue.moveLog()).toMatchObject([
      { from: 'readyForBuild', to: 'building', evidence: { open_blockers: 0, requires_plan: false } },
      { from: 'building', to: 'prOpen', evidence: { pr_state: 'open', pr_commits: 1 } },
      {
        from: 'prOpen',
        to: 'pmReview',
        evidence: { handoff_sha: pull.head.sha, validated_sha: pull.head.sha },
      },
    ]);
  });

  test('a webhook alone tells of a merge by hand, and starts the issue that waited for it', async () => {
    const first = await team.issueInReview();
    const second = await team.issue();
    await team.person.linear.addBlocker(second.id, first.id);
    await second.move('Ready for Build');
    await second.waitsFor('blocked_by_issue');
    expect(await second.writes()).toEqual([]);

    await team.person.github.mergePull((await first.pull()).number);
    await second.reaches('PM Review');
    expect(await first.status()).toBe('Merged / Deployed');
    expect(await first.lastComment()).toContain('merged by hand');
    expect(await team.person.git.readFile((await second.pull()).head.sha, first.file)).toBe('export {};\n');
  });
});

describe('with no webhook secrets and no webhooks', () => {
  const team = sharedTeam({
    env: { LINEAR_WEBHOOK_SECRET: '', GITHUB_WEBHOOK_SECRET: '' },
    // By polling alone, only Linear's history tells who approved.
    settings: { webhooks: { drop: true }, hideEarlyHistory: false },
    config: (config) => (config.waits.reconcile = '500ms'),
  });

  test.concurrent('polling alone takes an issue the whole way', async () => {
    const issue = await takeWholePath(team);
    expect(await issue.lastComment()).toMatch(/was approved by `.+`\./);
  });

  test.concurrent(
    'polling finds a pull request that was closed by hand, and a new one carries the work on',
    async () => {
      const issue = await team.issueInReview({
        agent: {
          async build(turn) {
            await turn.write({ [`src/${turn.subject}-part-${turn.index}.js`]: '' });
            return 'Done.';
          },
        },
      });
      const closed = await issue.pull();
      await team.person.github.closePull(closed.number);
      await issue.reaches('Blocked');
      expect(await issue.lastComment()).toContain('closed without a merge');

      await issue.move('Ready for Build');
      await issue.reaches('PM Review');
      const reopened = await issue.pull();
      expect(reopened.head.ref).not.toBe(closed.head.ref);
      expect(reopened).toMatchObject({ state: 'open', changed_files: 2 });
    },
  );

  test.concurrent('an unsigned webhook is refused', async () => {
    const response = await fetch(`${team.sandbox.pawlUrl}/webhooks/linear`, { method: 'POST', body: '{}' });
    expect([response.status, await response.text()]).toEqual([
      403,
      expect.stringContaining('LINEAR_WEBHOOK_SECRET'),
    ]);
  });
});
