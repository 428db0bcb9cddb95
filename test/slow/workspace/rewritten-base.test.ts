import { join } from 'node:path';
import { mergeBase } from '../../../activities/merge-queue/repair/merge.ts';
import { createWorkspaces } from '../../../activities/workspace/workspaces.ts';
import { changes } from '../../../activities/workspace/changes.ts';
import { foldUnpushed } from '../../../activities/workspace/commit.ts';
import { push } from '../../../activities/workspace/push.ts';
import { basesSeenBy, wouldRestoreDropped } from '../../../activities/workspace/rewritten-base.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import { withWorktree } from '../../../activities/workspace/workspace.ts';
import {
  author,
  commit,
  createProject,
  git,
  read,
  redactor,
  scratchFolder,
  signal,
} from '../../activities/workspace/project.ts';

/** Work that was begun on a base whose last commit a person is about to regret. */
async function builtOnMistake(work: Record<string, string> = { 'own.txt': 'own' }) {
  const project = createProject();
  const { source, remote, first, personPushes } = project;
  const mistake = personPushes('main', { 'leak.txt': 'password' });
  const workspace = await project.ensure();
  await commit(workspace, work);
  const head = () => git(workspace.path, 'rev-parse', 'HEAD');
  const setBase = (sha: string) => git(remote, 'update-ref', 'refs/heads/main', sha);
  return {
    ...project,
    workspace,
    mistake,
    head,
    setBase,
    rewrite: {
      rewound: () => setBase(first),
      amended: () => personPushes('main', { 'safe.txt': 'x' }, first),
      replaced: () => setBase(git(remote, 'commit-tree', '-m', 'Start again', `${first}^{tree}`)),
    },
    pushes: (sha = head()) => push(workspace, source, sha, signal),
    syncs: (takeBase = true) => sync(workspace, source, { author, takeBase }, signal),
    shown: async () => (await changes(workspace)).files.map(({ path }) => path),
    /** What the merge queue does with a branch that is not up to date. */
    async updates(method: 'squash' | 'merge' = 'squash', place = workspace) {
      if (place === workspace) await project.ensure();
      const pushed = git(remote, 'rev-parse', 'eng-1');
      const merged = await withWorktree(place, signal, (tree) => mergeBase(tree, pushed, author, method));
      if (merged && 'commit' in merged) await push(place, source, merged.commit, signal);
      return merged;
    },
    /** What a squash would change on the base. */
    landing: () => git(remote, 'diff', '--name-only', 'main', git(remote, 'merge-tree', 'main', 'eng-1')),
  };
}

describe.each(['rewound', 'amended', 'replaced'] as const)('a base that is %s', (how) => {
  test('before the first push: the dropped commit never reaches the branch', async () => {
    const issue = await builtOnMistake();
    const { workspace, source, remote } = issue;
    const mustSync = () => wouldRestoreDropped(workspace, source, issue.head(), signal);
    expect(await mustSync()).toBe(false);
    issue.rewrite[how]();
    expect(await mustSync()).toBe(true);
    await foldUnpushed(workspace, { message: 'Work', author });
    expect(await issue.shown()).toEqual(['own.txt']);

    await issue.syncs(false);
    expect([await mustSync(), read(workspace.path, 'leak.txt')]).toEqual([false, null]);
    await issue.pushes();
    expect(issue.landing()).toBe('own.txt');
    expect(git(remote, 'log', '-p', 'eng-1')).not.toContain('password');
  });

  test('after approval: the queue takes the dropped commit out, once', async () => {
    const issue = await builtOnMistake();
    await issue.pushes();
    issue.rewrite[how]();
    const merged = await issue.updates();
    expect(issue.landing()).toBe('own.txt');
    expect(await issue.updates()).toEqual(merged);
    expect(await issue.shown()).toEqual(['own.txt']);
  });
});

test('in a revision, the work is folded and counted without the dropped commit', async () => {
  const issue = await builtOnMistake();
  await issue.pushes();
  issue.rewrite.rewound();
  await issue.syncs();
  await commit(issue.workspace, { 'more.txt': 'x' });
  await foldUnpushed(issue.workspace, { message: 'Work', author });
  expect(await issue.shown()).toEqual(['more.txt', 'own.txt']);
  await issue.pushes();
  issue.personPushes('main', { 'later.txt': 'x' });
  await issue.updates();
  expect(issue.landing()).toBe('more.txt\nown.txt');
});

test.each([true, false])(
  'a commit that a merge of the base brought in goes too (pushed: %s)',
  async (isPushed) => {
    const issue = await builtOnMistake();
    await issue.pushes();
    const second = issue.personPushes('main', { 'second.txt': 'x' });
    await issue.syncs();
    if (isPushed) await issue.pushes();
    issue.setBase(issue.mistake);
    await issue.syncs();
    await issue.pushes();
    expect(issue.landing()).toBe('own.txt');
    expect(git(issue.remote, 'rev-list', 'eng-1').includes(second)).toBe(isPushed);
  },
);

test('a person who merged the amended base in by hand does not bring the old one back', async () => {
  const issue = await builtOnMistake();
  const { remote } = issue;
  await issue.pushes();
  issue.rewrite.amended();
  const files = git(remote, 'merge-tree', 'main', 'eng-1');
  git(
    remote,
    'branch',
    '-f',
    'eng-1',
    git(remote, 'commit-tree', '-m', 'Update', '-p', 'eng-1', '-p', 'main', files),
  );
  await issue.ensure();
  expect(await issue.shown()).toEqual(['own.txt']);
  await issue.updates();
  expect(issue.landing()).toBe('own.txt');
});

test('a force-push that is undone is not reverted by the branch', async () => {
  const issue = await builtOnMistake();
  await issue.pushes();
  issue.rewrite.rewound();
  await issue.updates();
  issue.setBase(issue.mistake);
  await issue.updates();
  expect(issue.landing()).toBe('own.txt');
});

test('a new host learns from GitHub what was dropped', async () => {
  const issue = await builtOnMistake();
  await issue.pushes();
  issue.rewrite.rewound();
  const host = createWorkspaces({ dataDir: scratchFolder(), redactor, env: issue.env });
  const workspace = await host.ensure({ ...issue.request, formerBases: async () => [issue.mistake] }, signal);
  expect(await changes(workspace)).toMatchObject({ fileCount: 1, commits: 1 });
  await issue.updates('squash', workspace);
  expect(issue.landing()).toBe('own.txt');
});

test('with merge commits the issue is blocked, and the fix that it names gives a clean branch', async () => {
  const issue = await builtOnMistake();
  await issue.pushes();
  issue.rewrite.rewound();
  await issue.updates('squash');
  await expect(issue.updates('merge')).rejects.toMatchObject({
    type: 'Permanent',
    message: expect.stringMatching(`holds ${issue.mistake.slice(0, 7)}[^]*Close the pull request`),
  });

  await issue.ensure({ branch: 'eng-1-2', startFrom: issue.head() });
  await issue.syncs();
  await issue.pushes();
  expect(git(issue.remote, 'log', '--format=%s', '--name-only', 'main..eng-1-2')).toBe('Work\n\nown.txt');
});

test('a conflict with newer commits of the base is left for an ordinary repair', async () => {
  const issue = await builtOnMistake();
  await issue.pushes();
  issue.personPushes('main', { 'own.txt': 'theirs' }, issue.first);
  await issue.updates();
  expect(await issue.updates()).toMatchObject({ conflicts: ['own.txt'] });
  expect(git(issue.remote, 'ls-tree', '--name-only', 'eng-1')).not.toContain('leak.txt');
});

test('a branch that was pushed to the base by mistake, and taken off again, keeps its work', async () => {
  const issue = await builtOnMistake();
  await issue.pushes();
  issue.setBase(issue.head());
  await issue.ensure();
  issue.setBase(issue.mistake);
  await expect(issue.updates()).rejects.toThrow('changes nothing');
  expect(issue.landing()).toBe('own.txt');
});

describe('work that edits what the dropped commit added', () => {
  test('is kept aside if it is unpushed, and the Builder starts again', async () => {
    const issue = await builtOnMistake({ 'leak.txt': 'password, and more' });
    const work = issue.head();
    issue.rewrite.rewound();
    await expect(issue.syncs()).rejects.toThrow(/conflicts in `leak.txt`.*refs\/pawl\/kept/);
    expect(await issue.syncs()).toEqual({ outcome: 'synced', head: issue.first });
    expect(git(issue.workspace.path, 'for-each-ref', 'refs/pawl/kept')).toContain(work);
  });

  test('blocks if it is pushed, and a new branch starts from the base', async () => {
    const issue = await builtOnMistake({ 'leak.txt': 'password, and more' });
    await issue.pushes();
    issue.rewrite.rewound();
    await expect(issue.updates()).rejects.toThrow(/conflicts in `leak.txt`[^]*Close the pull request/);
    await issue.ensure({ branch: 'eng-1-2', startFrom: issue.head() });
    expect(await issue.syncs()).toEqual({ outcome: 'synced', head: issue.first });
  });
});

test.each([
  ['has not fetched since a force-push', true],
  ['has fetched since a force-push', true],
  ['made the force-push', true],
  ['only has commits that were never pushed', false],
])("work from a person's repo that %s", async (how, isDropped) => {
  const { remote, source, first, personPushes, ensure } = createProject();
  personPushes('main', { 'leak.txt': 'password' });
  const local = scratchFolder();
  git(local, 'clone', '--quiet', '--branch', 'main', remote, '.');
  git(local, 'commit', '--allow-empty', '-m', 'Work');
  const head = git(local, 'rev-parse', 'HEAD');
  if (how.startsWith('made')) git(local, 'push', '--quiet', 'origin', `+${first}:refs/heads/main`);
  else personPushes('main', { 'safe.txt': 'x' }, isDropped ? first : undefined);
  if (how.startsWith('has fetched')) git(local, 'fetch', '--quiet');

  const workspace = await ensure();
  await workspace.internal.clone.fetchCommit({ name: local, url: local }, head, signal);
  const bases = await basesSeenBy(workspace, { gitDir: join(local, '.git'), branch: 'main', head }, signal);
  expect(await wouldRestoreDropped(workspace, source, head, signal, bases)).toBe(isDropped);
});
