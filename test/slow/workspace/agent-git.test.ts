import { chmodSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { changes } from '../../../activities/workspace/changes.ts';
import { discardChanges } from '../../../activities/workspace/edits.ts';
import { push } from '../../../activities/workspace/push.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import {
  author,
  commit,
  createProject,
  filesOf,
  git,
  read,
  signal,
  write,
} from '../../activities/workspace/project.ts';

test('two Builders that stash each get their own work back', async () => {
  const { ensure } = createProject();
  const both = [await ensure(), await ensure({ id: 'ENG-2', branch: 'eng-2' })];
  for (const { path, id } of both) {
    write(path, { [`${id}.txt`]: id });
    git(path, 'stash', '-u');
  }
  for (const workspace of both) {
    git(workspace.path, 'stash', 'pop');
    await commit(workspace);
    expect((await changes(workspace)).files).toMatchObject([{ path: `${workspace.id}.txt` }]);
  }
});

test('a checkout names its origin, as a fresh clone does, and cannot push there', async () => {
  const { ensure, workspaces, source, first, remote } = createProject();
  const detached = await workspaces.ensureDetached({ id: 'check', source, commit: first }, signal);
  for (const { path } of [await ensure(), detached]) {
    expect(git(path, 'remote', 'get-url', 'origin')).toBe(remote);
    expect(() => git(path, 'push', 'origin', 'HEAD:refs/heads/mine')).toThrow('/dev/null');
  }
});

test("one issue's branches, tags, config, hooks, excludes and gc reach no other", async () => {
  const { ensure, root } = createProject();
  const [one, other] = [await ensure(), await ensure({ id: 'ENG-2', branch: 'eng-2' })];
  const { head } = await commit(other, { 'b.txt': 'b' });
  const before = git(other.path, 'for-each-ref');
  const folder = git(one.path, 'rev-parse', '--git-common-dir');
  write(folder, { 'info/exclude': '*.txt\n', 'hooks/pre-commit': `#!/bin/sh\ntouch ${root}/ran\n` });
  chmodSync(join(folder, 'hooks/pre-commit'), 0o755);
  git(one.path, 'branch', 'mine');
  git(one.path, 'tag', 'v9');
  git(one.path, 'config', 'alias.mine', 'status');
  git(one.path, 'update-ref', '-d', 'refs/remotes/origin/main');
  git(one.path, 'gc', '-q', '--prune=now');

  expect(git(other.path, 'for-each-ref')).toBe(before);
  expect(git(other.path, 'config', '--list')).not.toContain('alias');
  write(other.path, { 'c.txt': 'c' });
  git(other.path, 'add', '-A');
  git(other.path, 'commit', '-qm', 'More');
  expect(existsSync(join(root, 'ran'))).toBe(false);
  expect(await changes(other)).toMatchObject({ fileCount: 2 });
  expect(git(other.path, 'rev-parse', 'HEAD^')).toBe(head);

  await ensure();
  expect(git(one.path, 'rev-parse', 'mine', 'v9', 'origin/main').split('\n')).toHaveLength(3);
  expect(git(one.path, 'config', 'alias.mine')).toBe('status');
});

test("the agent's status, diff and log follow what Pawl does", async () => {
  const { ensure, personPushes, source, remote, first } = createProject();
  git(remote, 'tag', 'v1', first);
  const workspace = await ensure();
  const { path } = workspace;
  const { head } = await commit(workspace, { 'b.txt': 'b' });
  expect([git(path, 'status', '--short'), git(path, 'rev-parse', 'HEAD')]).toEqual(['', head]);
  expect(git(path, 'describe', '--tags')).toMatch(/^v1-1-/);

  personPushes('main', { 'a.txt': 'two\n' });
  await sync(workspace, source, { author, takeBase: true }, signal);
  expect([git(path, 'status', '--short'), git(path, 'diff', '--name-only', 'origin/main')]).toEqual([
    '',
    'b.txt',
  ]);

  write(path, { 'c.txt': 'c' });
  git(path, 'add', 'c.txt');
  await discardChanges(workspace);
  expect(git(path, 'status', '--short')).toBe('');
});

test('what an agent commits or merges, on any branch, is the work', async () => {
  const { ensure, personPushes, source, remote } = createProject();
  const workspace = await ensure();
  await commit(workspace, { 'b.txt': 'b' });
  const base = personPushes('main', { 'a.txt': 'two\n' });
  await ensure();
  git(workspace.path, 'checkout', '-qb', 'side');
  git(workspace.path, 'merge', '-q', '--no-edit', 'origin/main');
  write(workspace.path, { 'c.txt': 'c' });
  git(workspace.path, 'add', '-A');
  git(workspace.path, 'commit', '-qm', 'By the agent');

  const { head } = await commit(workspace, { 'd.txt': 'd' });
  expect(await changes(workspace)).toMatchObject({ head, base, fileCount: 3 });
  await push(workspace, source, head, signal);
  expect(git(remote, 'show', 'eng-1:c.txt')).toBe('c');
});

test('a look for spare workspaces leaves the git of a busy one alone', async () => {
  const { ensure, workspaces } = createProject();
  const { id, path } = await ensure();
  write(path, { 'b.txt': 'b' });
  git(path, 'add', 'b.txt');
  expect(await workspaces.removeIfSpare(id, async () => false)).toBe(false);
  expect(git(path, 'status', '--short')).toBe('A  b.txt');
});

test('stashes and side branches outlast the workspace', async () => {
  const { ensure, workspaces } = createProject();
  const workspace = await ensure();
  const { path } = workspace;
  for (const text of ['older', 'newer']) {
    write(path, { 'a.txt': text });
    git(path, 'stash');
  }
  git(path, 'checkout', '-qb', 'try/it');
  write(path, { 'a.txt': 'aside' });
  git(path, 'commit', '-qam', 'Try');
  git(path, 'checkout', '-q', '-');

  expect(await workspaces.removeIfSpare(workspace.id)).toBe(true);
  const clone = workspace.internal.clone.path;
  const kept = git(clone, 'for-each-ref', '--format=%(objectname)', 'refs/pawl/kept').split('\n');
  expect(kept.map((id) => git(clone, 'show', `${id}:a.txt`)).toSorted()).toEqual(['aside', 'newer', 'older']);
});

test('a workspace whose .git leads into the clone, as version 0.1 made them, goes on with its work', async () => {
  const { ensure, restart } = createProject();
  const { path, stateDir, internal } = await ensure();
  const { bases: _bases, takenOutBy: _by, ...record } = JSON.parse(read(stateDir, 'workspace.json')!);
  write(stateDir, { 'workspace.json': JSON.stringify(record) });
  for (const name of ['git', 'shown-head']) rmSync(join(stateDir, name), { recursive: true });
  write(path, { '.git': `gitdir: ${internal.gitDir}\n`, 'b.txt': 'b', 'c.txt': 'c' });
  git(path, 'add', 'b.txt');
  git(path, 'commit', '-qm', 'Unpushed');
  git(path, 'gc', '-q');

  const workspace = (await restart().open('ENG-1'))!;
  expect(git(path, 'rev-parse', '--git-common-dir')).toBe(join(stateDir, 'git'));
  expect(git(path, 'status', '--short')).toBe('?? c.txt');
  await commit(workspace);
  expect(filesOf(workspace)).toEqual(['.gitignore', 'a.txt', 'b.txt', 'c.txt']);
});

test("a checkout of another workspace's unpushed commit needs no remote", async () => {
  const { ensure, workspaces, source, remote } = createProject();
  const { head } = await commit(await ensure(), { 'b.txt': 'b' });
  rmSync(remote, { recursive: true });
  const { path } = await workspaces.ensureDetached({ id: 'check', source, commit: head }, signal);
  expect([read(path, 'b.txt'), git(path, 'rev-parse', 'HEAD'), git(path, 'status', '-s')]).toEqual([
    'b',
    head,
    '',
  ]);
});
