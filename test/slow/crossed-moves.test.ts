import { blockedBy, isMerged, shows, teamWithRepos } from '../e2e/queue-team.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';

const { team, repo } = teamWithRepos(
  {
    ended: {},
    reviewed: {},
    pushed: {},
    skipped: {},
    returned: {},
    revised: {},
    hosted: { previewProvider: 'deployments' },
  },
  {
    settings: { ci: { mode: 'pass' } },
    config(config) {
      config.lifecycle.engineeringReview = true;
      Object.assign(config.waits, { reconcile: '1s', preview: '1h' });
    },
  },
);

const hold = (issue: TeamIssue, when: 'before' | 'after', operation: string) =>
  team.control.inject({ kind: 'hold', when, service: 'linear', operation, subject: issue.id });

/** The person acts once Pawl's next comment can be read, and before the move that follows it. */
async function behindTheComment(
  issue: TeamIssue,
  cause: () => Promise<unknown>,
  act: () => Promise<unknown>,
) {
  const comment = await hold(issue, 'after', 'CreateComment');
  await cause();
  await comment.hit(1, 100_000);
  await act();
  await team.reconciled();
  await comment.release();
}

/** Its workflow has ended, and the record knows nothing of the handoff. */
async function endedBehindItsHandoff(name: string) {
  const issue = await repo(name).issue();
  await behindTheComment(
    issue,
    () => issue.move('Ready for Build'),
    () => issue.move('Canceled'),
  );
  await issue.until('to end', async () => (await issue.described())?.status.name === 'COMPLETED');
  expect([await issue.headlines(), (await issue.record())?.handoffs]).toEqual([['Ready for review'], []]);
  return issue;
}

async function blockedOr(issue: TeamIssue, status: string) {
  await issue.until('to settle', async () => [status, 'Blocked'].includes(await issue.status()));
  return issue.status();
}

test.concurrent('an approval of a handoff that the record missed is merged', async () => {
  const issue = await endedBehindItsHandoff('ended');
  const read = await hold(issue, 'before', 'ReadIssue');
  await issue.approve();
  await read.release();
  expect(await blockedOr(issue, 'Merged / Deployed')).toBe('Merged / Deployed');
  expect(await issue.headlines()).toEqual(['Ready for review', 'Merged']);
});

test.concurrent('a review of a handoff that the record missed is not undone', async () => {
  const issue = await endedBehindItsHandoff('reviewed');
  await issue.move('Engineering Review');
  await issue.waitsFor('review');
  expect((await issue.statuses()).slice(-2)).toEqual(['Canceled', 'Engineering Review']);
  await issue.move('Ready to Merge');
  await isMerged(issue);
});

test.concurrent('a handoff that the record missed is not written again in the next attempt', async () => {
  const { git, inReview } = repo('returned');
  const issue = await inReview();
  const { head } = await issue.pull();
  await issue.move('Engineering Review');
  await behindTheComment(
    issue,
    () => git.push(head.ref, { 'src/late.txt': '' }),
    () => issue.move('Canceled'),
  );
  await issue.until('to end', async () => (await issue.described())?.status.name === 'COMPLETED');
  await issue.move('PR Open');
  await issue.reaches('PM Review');
  expect((await issue.record())?.attempt).toBe(2);
  expect(await issue.comments()).toHaveLength(2);
});

test.concurrent('an approval right behind the handoff of a late push is merged', async () => {
  const { git, inReview } = repo('pushed');
  const issue = await inReview();
  const read = await hold(issue, 'before', 'ReadIssue');
  await behindTheComment(
    issue,
    async () => {
      await git.push((await issue.pull()).head.ref, { 'src/late.txt': 'late' });
      await issue.approve();
      await read.release();
    },
    () => issue.approve(),
  );
  expect(await blockedOr(issue, 'Merged / Deployed')).toBe('Merged / Deployed');
  expect(await git.readFile('main', 'src/late.txt')).toBe('late');
});

test.concurrent('an approval right behind the word that one is missing is merged', async () => {
  const issue = await repo('skipped').inReview();
  await behindTheComment(
    issue,
    () => issue.move('Ready to Merge'),
    () => issue.approve(),
  );
  expect(await blockedOr(issue, 'Merged / Deployed')).toBe('Merged / Deployed');
});

test.concurrent("an approval right behind a revision's summary is merged", async () => {
  const { github, inReview } = repo('revised');
  const issue = await inReview();
  await issue.review('COMMENT', 'Rename it');
  const outage = await team.control.inject({
    kind: 'server_error',
    times: 1000,
    service: 'github',
    operation: 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments',
    subject: issue.key,
  });
  await issue.move('Needs Revision');
  await outage.hit(1, 100_000);
  await issue.approve();
  await issue.until('to give way', async () => (await issue.report())?.status !== 'Revising');
  await outage.release();
  await issue.until('to settle', async () => (await issue.headlines()).length > 2);
  expect(await issue.headlines()).toEqual(['Ready for review', 'Revised', 'Merged']);
  await isMerged(issue);
  expect((await issue.record())?.revision).toBeNull();
  const onPull = { ...github.repo, issue_number: (await issue.pull()).number };
  expect((await github.octokit.issues.listComments(onPull)).data).toMatchObject([
    { body: expect.stringContaining('1. Done.') },
  ]);
});

async function pushedBehindMissedSummary() {
  const { git, inReview } = repo('revised');
  const issue = await inReview();
  await issue.comment('Rename it');
  await behindTheComment(
    issue,
    () => issue.move('Needs Revision'),
    () => issue.move('Canceled'),
  );
  await issue.until('to end', async () => (await issue.described())?.status.name === 'COMPLETED');
  expect((await issue.record())?.handoffs).toHaveLength(1);
  const pushed = await git.push((await issue.pull()).head.ref, { 'src/late.txt': '' });
  return { issue, pushed };
}

test.concurrent('a summary that the record missed does not stand for a later commit', async () => {
  const { issue, pushed } = await pushedBehindMissedSummary();
  await issue.move('Revising');
  await issue.reaches('PM Review');
  expect((await issue.headlines()).at(-1)).toBe('Revised');
  expect(await issue.lastComment()).toContain(`at commit \`${pushed.slice(0, 7)}\``);
  expect(issue.turns('revise')).toHaveLength(1);
});

test.concurrent('a round that was broken off is not taken up again after a later handoff', async () => {
  const { issue } = await pushedBehindMissedSummary();
  await issue.move('Engineering Review');
  await issue.reaches('PM Review');
  await issue.comment('And test it');
  await issue.move('Needs Revision');
  await issue.reaches('PM Review');
  expect((await issue.headlines()).slice(-2)).toEqual(['And test it', 'Revised']);
  expect((await issue.turn('revise', 1)).prompt).toMatch(/Rename it[^]*And test it/);
});

test.concurrent('a push during the wait for a preview is handed over instead', async () => {
  const { git, github, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { head } = await issue.pull();
  const pushed = await git.push(head.ref, { 'src/late.txt': '' });
  await shows(issue, `Waiting for a deployment of ${pushed.slice(0, 7)}`);
  await github.deploy(head.sha, 'https://preview.example/1');
  await github.deploy(pushed, 'https://preview.example/2');
  expect(await blockedOr(issue, 'PM Review')).toBe('PM Review');
  expect(await issue.comments()).toEqual([expect.stringContaining('https://preview.example/2')]);
  expect(await issue.lastComment()).toMatch(
    new RegExp(`about \`${head.sha.slice(0, 7)}\`[^]*Added the feature`),
  );
});

test.concurrent("a push during the wait for a revision's preview is in its summary", async () => {
  const { git, github, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { head } = await issue.pull();
  await github.deploy(head.sha, 'https://preview.example/4');
  await issue.waitsFor('review');
  await issue.comment('Rename it');
  await issue.move('Needs Revision');
  await shows(issue, 'Waiting for a deployment');
  const pushed = await git.push(head.ref, { 'src/late.txt': '' });
  await shows(issue, `Waiting for a deployment of ${pushed.slice(0, 7)}`);
  await github.deploy(pushed, 'https://preview.example/5');
  expect(await blockedOr(issue, 'PM Review')).toBe('PM Review');
  expect(await issue.headlines()).toEqual(['Ready for review', 'Rename it', 'Revised']);
  expect(await issue.lastComment()).toContain('https://preview.example/5');
  expect(issue.turns('revise')).toHaveLength(1);
});

test.concurrent('a branch that never stands still for its handoff ends in Blocked', async () => {
  const { git, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { head } = await issue.pull();
  const push = (count: number) => git.push(head.ref, { 'src/late.txt': String(count) });
  for (let count = 1; count < 8; count += 1)
    await shows(issue, `Waiting for a deployment of ${(await push(count)).slice(0, 7)}`);
  await push(8);
  expect(await blockedBy(issue)).toBe('no_progress');
  expect(await issue.comments()).toHaveLength(1);
});

test.concurrent('a pull request that is closed during the wait for a preview gets no handoff', async () => {
  const { github, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { number } = await issue.pull();
  await github.octokit.pulls.update({ ...github.repo, pull_number: number, state: 'closed' });
  expect(await blockedBy(issue)).toBe('pr_closed');
  expect(await issue.comments()).toHaveLength(1);
});

test.concurrent('a branch that is put back to the handed-over commit is validated again', async () => {
  const { git, github, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { head } = await issue.pull();
  await github.deploy(head.sha, 'https://preview.example/3');
  await issue.reaches('PM Review');
  const pushed = await git.push(head.ref, { 'src/late.txt': '' });
  await shows(issue, `Waiting for a deployment of ${pushed.slice(0, 7)}`);
  await git.rewind(head.ref, head.sha);
  await issue.move('PR Open');
  expect(await blockedOr(issue, 'PM Review')).toBe('PM Review');
  expect((await issue.record())?.validated?.sha).toBe(head.sha);
  expect(await issue.lastComment()).not.toContain('has changed');
});
