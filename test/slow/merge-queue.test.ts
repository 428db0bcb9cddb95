import { PersonInLinear } from '../../sandbox/person/linear.ts';
import {
  addsToList,
  approve,
  blockedBy,
  holdTurn,
  isMerged,
  keepsBothSides,
  MERGE,
  setStatus,
  shows,
  teamWithRepos,
  writes,
} from '../e2e/queue-team.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';

const { team, repo } = teamWithRepos(
  {
    outsider: {},
    wedge: {},
    red: {},
    noci: { mergeMethod: 'merge' },
    failing: {},
    reviews: {},
    ruleset: {},
    app: {},
  },
  { settings: { pawlIsAdmin: true }, config: (config) => (config.limits.repairAttempts = 2) },
);

const holdMerge = (issue: TeamIssue) =>
  team.control.inject({
    kind: 'hold',
    when: 'before',
    service: 'github',
    operation: MERGE,
    subject: issue.key,
  });

async function approveOnGitHub(issue: TeamIssue) {
  const { octokit, repo: where } = issue.person.github;
  await octokit.pulls.createReview({ ...where, pull_number: (await issue.pull()).number, event: 'APPROVE' });
}

test("an outsider's push is brought in if there is time, and reported if there is none", async () => {
  const outsider = repo('outsider');
  const issue = await outsider.inReview();
  await holdTurn(issue);
  const early = await outsider.git.push('main', { 'src/early.txt': '' });
  const merge = await holdMerge(issue);
  await setStatus(issue, 'success');
  await merge.hit(1, 100_000);
  expect((await outsider.git.log((await issue.pull()).head.sha)).map(({ sha }) => sha)).toContain(early);

  await outsider.git.push('main', { 'src/late.txt': '' });
  await merge.release();
  await isMerged(issue);
  expect(await issue.lastComment()).toContain('What landed differs from what was tested');
});

test('a holder that is canceled or terminated frees the turn, and a terminated queue comes back', async () => {
  const wedge = repo('wedge');
  const [canceled, terminated, waiting] = await Promise.all([
    wedge.inReview(),
    wedge.inReview(),
    wedge.inReview(),
  ]);
  await holdTurn(canceled);
  await setStatus(terminated, 'pending');
  await approve(terminated);
  await shows(terminated, 'Waiting for its turn');
  await (await team.temporal()).workflow.getHandle('merge-queue/acme/wedge/main').terminate();
  await canceled.move('Canceled');
  await shows(terminated, 'checks: deploy');
  await approve(waiting);
  await shows(waiting, 'Waiting for its turn');

  await (await terminated.workflow()).terminate();
  await terminated.move('Backlog');
  await isMerged(waiting);
  expect([(await canceled.pull()).merged, (await terminated.pull()).merged]).toEqual([false, false]);
});

test('a red base frees the turn, so that the change which mends it can land', async () => {
  const red = repo('red');
  const bystander = await red.inReview();
  await red.git.push('main', { 'src/bad.txt': 'BROKEN' });
  await approve(bystander);
  await bystander.waitsFor('base_red');
  await team.reconciled();
  const calls = (await bystander.requests()).length;
  await team.reconciled();
  expect(await bystander.requests()).toHaveLength(calls);

  const mender = await red.inReview({ agent: { build: writes({ 'src/bad.txt': 'mended' }) } });
  await approve(mender);
  await Promise.all([isMerged(mender), isMerged(bystander)]);
  expect(await bystander.headlines()).toEqual(['Ready for review', 'Waiting for the base branch', 'Merged']);
  expect(bystander.turns().map(({ task }) => task)).toEqual(['build']);
});

test("with no CI, Pawl's own run finds what breaks only when combined", async () => {
  const noci = repo('noci');
  const repair = writes({ 'src/cart.txt': 'use cost\n' });
  const issue = await noci.issue({ agent: { build: writes({ 'src/cart.txt': 'use price\n' }), repair } });
  await team.control.configure({ ciByBranch: { [`pawl/${issue.key.toLowerCase()}-`]: { mode: 'off' } } });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  await noci.git.push('main', { 'src/lib.txt': 'def cost\n' }, 'Call a price a cost');
  await approve(issue);
  await isMerged(issue);

  expect(issue.turns('repair')[0]!.prompt).toMatch(/Call a price a cost[^]*undefined: price/);
  expect(await noci.git.readFile('main', 'src/cart.txt')).toBe('use cost\n');
  expect((await noci.git.log('main')).map(({ sha }) => sha)).toContain((await issue.pull()).head.sha);
});

test('a repair that needs judgment, or that fails, blocks the issue and leaves its branch usable', async () => {
  const failing = repo('failing');
  const tries = [
    () => 'BLOCKED: which line should come first?',
    () => 'Resolved it all.',
    (turn) => addsToList(turn),
    keepsBothSides,
  ];
  const issue = await failing.inReview({
    agent: { build: addsToList, repair: (turn) => tries[turn.index]!(turn) },
  });
  const { sha } = (await issue.pull()).head;
  await failing.git.push('main', { 'src/list.txt': 'first\nother\n' });
  await approve(issue);
  expect([await blockedBy(issue), await issue.lastComment()]).toEqual([
    'repair_needs_judgment',
    expect.stringContaining('which line should come first?'),
  ]);

  await approve(issue);
  expect([await blockedBy(issue), await issue.lastComment()]).toEqual([
    'repair_failed',
    expect.stringContaining("simply one side's version"),
  ]);
  expect(issue.turns('repair')[2]!.prompt).toContain('Conflict markers are left');
  expect((await issue.pull()).head.sha).toBe(sha);

  await approve(issue);
  await isMerged(issue);
  expect(await failing.git.readFile('main', 'src/list.txt')).toBe(`first\n${issue.key}\nother\n`);
});

test("an admin's token merges nothing that lacks its review on GitHub, and others go first", async () => {
  const reviews = repo('reviews');
  const [asked, other] = await Promise.all([reviews.inReview(), reviews.inReview()]);
  await reviews.github.octokit.repos.updateBranchProtection({
    ...reviews.github.repo,
    branch: 'main',
    required_status_checks: { strict: true, contexts: ['test'] },
    enforce_admins: false,
    required_pull_request_reviews: { required_approving_review_count: 1, dismiss_stale_reviews: true },
    restrictions: null,
  });
  await approve(asked);
  await asked.waitsFor('github_review');
  await approveOnGitHub(other);
  await approve(other);
  await isMerged(other);
  expect(await asked.headlines()).toEqual(['Ready for review', 'Waiting for a review on GitHub']);

  await approveOnGitHub(asked);
  await asked.until(
    'to ask again, since its repair dismissed the review',
    async () => (await asked.comments()).length === 3,
  );
  expect([await asked.status(), (await asked.pull()).merged]).toEqual(['Merging', false]);
  await approveOnGitHub(asked);
  await isMerged(asked);
});

test("rulesets count too, GitHub's own queue is explained, and a draft is marked ready", async () => {
  const { github, inReview } = repo('ruleset');
  const demand = async (rule) => {
    const conditions = { ref_name: { include: ['refs/heads/main'], exclude: [] } };
    const ruleset = {
      ...github.repo,
      name: rule.type,
      enforcement: 'active',
      conditions,
      rules: [rule],
    } as const;
    return (await github.octokit.repos.createRepoRuleset(ruleset)).data.id;
  };
  const issue = await inReview();
  const queue = await demand({ type: 'merge_queue' });
  await approve(issue);
  expect([await blockedBy(issue), await issue.lastComment()]).toEqual([
    'github_merge_queue',
    expect.stringContaining("GitHub's own merge queue"),
  ]);

  await github.octokit.repos.deleteRepoRuleset({ ...github.repo, ruleset_id: queue });
  await demand({ type: 'pull_request', parameters: { required_approving_review_count: 1 } });
  await github.octokit.graphql(
    'mutation ($id: ID!) { convertPullRequestToDraft(input: { pullRequestId: $id }) { pullRequest { id } } }',
    { id: (await issue.pull()).node_id },
  );
  expect((await issue.pull()).draft).toBe(true);
  await approve(issue);
  await issue.waitsFor('github_review');
  expect(await issue.pull()).toMatchObject({ draft: false, merged: false });
  await approveOnGitHub(issue);
  await isMerged(issue);
});

test("an app's move is no approval, even where only a webhook tells of it", async () => {
  const issue = await repo('app').inReview();
  await holdTurn(issue);
  await issue.move('PM Review');
  await issue.waitsFor('review');
  const app = new PersonInLinear({
    ...team.sandbox.info.linear,
    humanToken: await team.control.linearAppToken(),
  });
  await app.move(issue.id, 'Ready to Merge');
  await team.control.deliveriesIdle(100_000);
  await setStatus(issue, 'success');
  await issue.reaches('PM Review');
  expect(await issue.lastComment()).toContain('only a person can approve');
  expect((await issue.pull()).merged).toBe(false);
});
