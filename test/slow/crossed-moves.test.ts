import { isMerged, shows, teamWithRepos } from '../e2e/queue-team.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';

const { team, repo } = teamWithRepos(
  {
    ended: {},
    reviewed: {},
    pushed: {},
    skipped: {},
    returned: {},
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

test.concurrent('a push during the wait for a preview is handed over in its turn', async () => {
  const { git, github, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { head } = await issue.pull();
  const pushed = await git.push(head.ref, { 'src/late.txt': '' });
  await github.deploy(pushed, 'https://preview.example/2');
  await team.reconciled();
  await github.deploy(head.sha, 'https://preview.example/1');
  await issue.until('to hand the push over', async () => {
    const record = await issue.record();
    return record?.handoffs.at(-1)?.sha === pushed || record?.blockedBy;
  });
  expect(await issue.status()).toBe('PM Review');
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
});
