import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { identify } from '../../../activities/process/identity.ts';
import { changes } from '../../../activities/workspace/changes.ts';
import { commit, createProject, git, read, signal, write } from './project.ts';

test('a workspace follows the base only until it has work of its own', async () => {
  const { ensure, personPushes } = createProject();
  await ensure();
  const second = personPushes('main', { 'a.txt': 'two\n' });
  const workspace = await ensure();
  expect(read(workspace.path, 'a.txt')).toBe('two\n');

  write(workspace.path, { 'new.txt': 'edit' });
  personPushes('main', { 'a.txt': 'three\n' });
  await ensure();
  expect(git(workspace.path, 'status', '--short')).toBe('?? new.txt');

  const { head } = await commit(workspace);
  await ensure();
  expect(await changes(workspace)).toMatchObject({ head, base: second, commits: 1 });
});

test('it starts from the remote branch, else from the named commit, else from the base', async () => {
  const { ensure, personPushes, first, remote } = createProject();
  const pushed = personPushes('eng-1', { 'b.txt': 'b' }, 'main');
  const closed = personPushes('closed', { 'c.txt': 'c' }, 'main');
  git(remote, 'update-ref', 'refs/pull/1/head', closed);
  git(remote, 'branch', '-D', 'closed');
  const headOf = async (change) => git((await ensure(change)).path, 'rev-parse', 'HEAD');

  expect(await headOf({ startFrom: closed })).toBe(pushed);
  expect(await headOf({ id: '2', branch: 'eng-2', startFrom: closed })).toBe(closed);
  expect(await headOf({ id: '2', branch: 'eng-2' })).toBe(closed);
  expect(await headOf({ id: '3', branch: 'eng', startFrom: 'f'.repeat(40) })).toBe(first);
});

test('a new branch for the same id goes on from its work if asked to, and else keeps that aside', async () => {
  const { ensure, first } = createProject();
  const workspace = await ensure();
  const { head } = await commit(workspace, { 'b.txt': 'b' });
  write(workspace.path, { 'c.txt': 'unsaved' });
  await ensure({ branch: 'eng-1-2', startFrom: head });
  expect(read(workspace.path, 'c.txt')).toBe('unsaved');

  await ensure({ branch: 'eng-1-3' });
  expect(await changes(workspace)).toMatchObject({ head: first, fileCount: 0 });
  const kept = git(workspace.path, 'for-each-ref', '--format=%(objectname)', 'refs/pawl/kept');
  expect(git(workspace.path, 'show', `${kept}:c.txt`)).toBe('unsaved');
});

describe('after a crash', () => {
  test('the locks of dead processes are cleared', async () => {
    const { ensure, personPushes, dataDir } = createProject();
    const workspace = await ensure();
    const { gitDir, clone, name } = workspace.internal;
    write(gitDir, { 'index.lock': '', 'HEAD.lock': '' });
    write(clone.path, { [`refs/heads/${name}.lock`]: '', 'refs/remotes/origin/main.lock': '' });
    const worker = spawn('cat');
    const claim = JSON.stringify({ version: 1, holder: await identify(worker.pid!) });
    symlinkSync(claim, join(dataDir, 'locks', `workspace_${name}.x`));
    worker.kill('SIGKILL');
    await once(worker, 'exit');

    personPushes('main', { 'a.txt': 'two\n' });
    await ensure();
    expect(read(workspace.path, 'a.txt')).toBe('two\n');
    expect(readdirSync(join(dataDir, 'locks'))).toEqual([]);
  });

  test('a deleted or half-made folder comes back with its unpushed commits', async () => {
    const { ensure, workspaces } = createProject();
    const workspace = await ensure();
    await commit(workspace, { 'b.txt': 'b' });
    rmSync(join(workspace.path, 'a.txt'));
    renameSync(workspace.path, `${workspace.path}.partial`);
    expect(await workspaces.open('ENG-1')).toBeNull();
    await ensure();
    expect([read(workspace.path, 'a.txt'), read(workspace.path, 'b.txt')]).toEqual(['one\n', 'b']);
  });

  test('a lost clone is made again, and the edits stay where they are', async () => {
    const { ensure, personPushes } = createProject();
    const workspace = await ensure();
    await commit(workspace, { 'b.txt': 'b' });
    write(workspace.path, { 'c.txt': 'c' });
    personPushes('main', { 'a.txt': 'two\n' });
    rmSync(workspace.internal.clone.path, { recursive: true });
    mkdirSync(`${workspace.internal.clone.path}.partial/objects`, { recursive: true });
    await ensure();
    expect(git(workspace.path, 'status', '--short')).toBe('?? b.txt\n?? c.txt');
  });

  test('files that were halfway to another commit do not pass for edits', async () => {
    const { ensure, personPushes, restart } = createProject();
    const workspace = await ensure();
    const next = personPushes('main', { 'a.txt': 'two\n', 'b.txt': 'b' });
    await ensure({ id: 'other' });
    const record = JSON.parse(read(workspace.stateDir, 'workspace.json')!);
    write(workspace.stateDir, { 'workspace.json': JSON.stringify({ ...record, movingTo: next }) });
    write(workspace.path, { 'a.txt': 'tw' });
    const reopened = await restart().open('ENG-1');
    expect(read(workspace.path, 'a.txt')).toBe('two\n');
    expect(await commit(reopened!)).toEqual({ head: next, committed: false });
  });
});

test('two workers can ask for the same and for other workspaces at once', async () => {
  const { request, restart, first } = createProject();
  const all = await Promise.all(
    [restart(), restart()].flatMap((workspaces) =>
      ['../a', '../A', 'b'].map((id) => workspaces.ensure({ ...request, id }, signal)),
    ),
  );
  expect(new Set(all.map(({ path }) => path)).size).toBe(3);
  expect(all.map(({ path }) => git(path, 'rev-parse', 'HEAD'))).toEqual(Array(6).fill(first));
});

test('a checkout of one commit is clean each time', async () => {
  const { workspaces, source, first, personPushes } = createProject();
  const second = personPushes('main', { 'a.txt': 'two\n' });
  const { path } = await workspaces.ensureDetached({ id: 'base', source, commit: second }, signal);
  write(path, { 'a.txt': 'edit', 'b.txt': 'b' });
  await workspaces.ensureDetached({ id: 'base', source, commit: first }, signal);
  expect([read(path, 'a.txt'), read(path, 'b.txt')]).toEqual(['one\n', null]);
  await expect(workspaces.ensureDetached({ id: 'base', source, commit: '--all' }, signal)).rejects.toThrow(
    'has no commit',
  );
});

test('removing leaves no files, branch or state, and can be repeated', async () => {
  const { ensure, workspaces } = createProject();
  const workspace = await ensure();
  await workspaces.remove('ENG-1');
  await workspaces.remove('ENG-1');
  expect([workspace.path, workspace.stateDir, workspace.internal.gitDir].filter(existsSync)).toEqual([]);
  expect(git(workspace.internal.clone.path, 'for-each-ref', 'refs/heads')).toBe('');
  expect(await workspaces.open('ENG-1')).toBeNull();
});

test('a missing repo or base branch, or a bad name, is permanent and names the fix', async () => {
  const { ensure, root } = createProject();
  const permanent = (words) => ({ type: 'Permanent', message: expect.stringContaining(words) });
  await expect(ensure({ baseBranch: 'trunk' })).rejects.toMatchObject(permanent('`baseBranch`'));
  await expect(ensure({ branch: 'a..b' })).rejects.toMatchObject(permanent('not a valid name'));
  await expect(ensure({ source: { name: 'x', url: join(root, 'none') } })).rejects.toMatchObject(
    permanent("Check the repo's name"),
  );
});
