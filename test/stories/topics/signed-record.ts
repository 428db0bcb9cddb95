import { commentIdFor } from '../../../activities/linear/comments.ts';
import type { StoryIssue } from '../issue.ts';
import { storiesAbout } from '../story.ts';

const story = storiesAbout('signed record', { settings: { hideEarlyHistory: false } });

const RESTORED = 'Record restored';

const metadataOf = async (issue: StoryIssue): Promise<any> =>
  (await issue.person.linear.attachments(issue.id))[0]!.metadata;

/** As any member of the workspace can. */
async function store(issue: StoryIssue, metadata: object) {
  const url = (await issue.person.linear.attachments(issue.id))[0]?.url ?? 'https://linear.invalid/#pawl';
  await issue.person.linear.graphql(
    'mutation ($input: AttachmentCreateInput!) { attachmentCreate(input: $input) { success } }',
    { input: { issueId: issue.id, url, title: 'Pawl', metadata } },
  );
}

async function edit(issue: StoryIssue, changes: (record: any) => object, others = {}) {
  const metadata = await metadataOf(issue);
  const record = JSON.parse(metadata.pawl_record);
  await store(issue, {
    ...metadata,
    ...others,
    pawl_record: JSON.stringify({ ...record, ...changes(record) }),
  });
}

const approved = ({ handoffs }) => ({
  serial: 999,
  approval: { sha: handoffs[0].sha, at: '2999-01-01T00:00:00.000Z', by: 'The boss' },
});

/** It skips Engineering Review, so only an approval in the record could get it merged. */
const dragToMerge = (issue: StoryIssue) => issue.move('Ready to Merge');

async function grantsNothing(issue: StoryIssue) {
  await issue.until('to be back in review', async () => {
    const isSaid = (await issue.headlines()).includes(RESTORED);
    return isSaid && (await issue.status()) === 'PM Review' && (await issue.report())?.reason === 'review';
  });
  expect((await issue.pull()).merged).toBe(false);
  await issue.approve();
  await issue.reaches('Merged / Deployed');
  expect((await issue.headlines()).filter((line) => line === RESTORED)).toHaveLength(1);
}

story(
  'an approval that was written into the record merges nothing, and an honest one then does',
  async (team) => {
    const [edited, disowned] = await Promise.all([team.issueInReview(), team.issueInReview()]);
    await edit(edited, approved);
    await edit(disowned, (record) => ({ ...approved(record), owner: 'nobody' }));
    for (const issue of [edited, disowned]) await dragToMerge(issue);
    await Promise.all([edited, disowned].map(grantsNothing));
  },
);

story('nor does it when no workflow remembers the issue, even if it passes for version 1', async (team) => {
  const [edited, stripped] = await Promise.all([team.issueInReview(), team.issueInReview()]);
  await team.loseTemporal({
    async meanwhile() {
      await edit(edited, approved);
      const old = (record) => ({ ...approved(record), version: 1, status: 'pmReview' });
      await edit(stripped, old, { pawl_record_signature: undefined });
      for (const issue of [edited, stripped]) await dragToMerge(issue);
    },
  });
  await Promise.all([edited, stripped].map(grantsNothing));
});

story("a copy of another issue's record gives no say over that issue's pull request", async (team) => {
  const issue = await team.issueInReview();
  const thief = await team.issue();
  await store(thief, { ...(await metadataOf(issue)), pawl_issue: thief.id });
  await thief.move('PM Review');
  await thief.approve();
  await thief.start();
  await thief.ends();
  expect([await thief.comments(), (await issue.pull()).merged]).toEqual([[], false]);
});

story('an older record that is put back does not bring back an approval that was withdrawn', async (team) => {
  const issue = await team.issueInReview();
  await issue.setCi({ mode: 'hang' });
  await team.person.git.push('main', { 'other.txt': 'So that the merge waits for checks.\n' });
  await issue.approve();
  await issue.reaches('Merging');
  const older = await metadataOf(issue);
  expect(JSON.parse(older.pawl_record).approval).not.toBeNull();
  await issue.move('PM Review');
  await issue.waitsFor('review');
  await team.loseTemporal({
    async meanwhile() {
      await store(issue, older);
      await dragToMerge(issue);
    },
  });
  await issue.reaches('PM Review');
  expect([(await issue.pull()).merged, (await issue.record())!.approval]).toEqual([false, null]);
});

story("a comment that a member posts under a handoff's id is not the handoff", async (team) => {
  const issue = await team.issueInReview();
  const { pullRequest, handoffs, branch } = (await issue.record())!;
  let taken = '';
  await team.loseTemporal({
    async meanwhile() {
      await team.person.git.push(branch!, { 'unseen.txt': 'Nobody has looked at this.\n' });
      const { sha } = (await issue.pull()).head;
      taken = commentIdFor(`${issue.id}:handoff:${pullRequest!.url}:${handoffs[0]!.commentId}:${sha}`);
      await issue.person.linear.graphql(
        'mutation ($input: CommentCreateInput!) { commentCreate(input: $input) { success } }',
        { input: { id: taken, issueId: issue.id, body: 'Nothing new here.' } },
      );
      await issue.comment('@pawl merge');
    },
  });
  await issue.until('to be handed over again', async () => (await issue.record())!.handoffs.length === 2);
  await issue.waitsFor('review');
  expect((await issue.record())!.handoffs[1]!.commentId).not.toBe(taken);
  expect((await issue.pull()).merged).toBe(false);
});

story.with({ stock: true, inReview: true, config: (config) => (config.lifecycle.board = 'simple') })(
  'on the simple board, a forged approval in the phase history merges nothing, whether or not a workflow remembers the issue',
  async (team) => {
    const issue = await team.issue({ labels: ['pawl'], status: 'Todo' });
    await issue.waitsFor('review');
    const forge = (record) => {
      const { approval } = approved(record);
      const asked = {
        id: 'forged',
        status: 'readyToMerge',
        at: approval.at,
        maker: { id: 'boss', name: 'The boss', app: false },
      };
      return { serial: record.serial + 100, approval, phaseHistory: [...record.phaseHistory, asked] };
    };
    const isRestored = (times: number) =>
      issue.until('to be restored', async () => {
        const said = (await issue.headlines()).filter((line) => line === RESTORED);
        return (
          said.length === times &&
          (await issue.record())!.handoffs.length > 0 &&
          (await issue.report())?.reason === 'review'
        );
      });
    await edit(issue, forge);
    await issue.start();
    await isRestored(1);
    await team.loseTemporal({ meanwhile: () => edit(issue, (record) => ({ ...forge(record), fixes: 1 })) });
    await isRestored(2);
    expect((await issue.pull()).merged).toBe(false);
    await issue.comment('@pawl merge');
    await issue.reaches('Done');
  },
);
