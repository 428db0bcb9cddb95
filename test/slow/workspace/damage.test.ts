import { readdirSync, rmSync, statSync, truncateSync, chmodSync } from 'node:fs';
import { join } from 'node:path';
import { changes } from '../../../activities/workspace/changes.ts';
import { push } from '../../../activities/workspace/push.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import { beginTrial, endTrial } from '../../../activities/workspace/trial.ts';
import { withWorktree } from '../../../activities/workspace/workspace.ts';
import {
  author,
  commit,
  createProject,
  git,
  read,
  signal,
  write,
} from '../../activities/workspace/project.ts';

/** Cuts each file whose path matches to a part of its length. */
function cut(folder: string, pattern: RegExp, part: number) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name))
    .filter((file) => statSync(file).isFile());
  expect(files).not.toEqual([]);
  for (const file of files) {
    chmodSync(file, 0o600);
    truncateSync(file, Math.floor(statSync(file).size * part));
  }
}

/** An issue with pushed work, a merge of the base and a commit that are not pushed, and an edit. */
async function inMidBuild() {
  const project = createProject();
  const { source } = project;
  const workspace = await project.ensure();
  await push(workspace, source, (await commit(workspace, { 'pushed.txt': 'p' })).head, signal);
  git(workspace.internal.clone.path, 'gc', '-q');
  project.personPushes('main', { 'a.txt': 'two\n' });
  await sync(workspace, source, { author, takeBase: true }, signal);
  await commit(workspace, { 'committed.txt': 'c' });
  write(workspace.path, { 'edited.txt': 'e' });
  return { ...project, workspace };
}

test.each([
  ['the index is empty', /\/index$/, 0],
  ['the index is cut short', /\/index$/, 0.8],
  ['loose objects are empty', /objects\/\w\w\//, 0],
  ['loose objects are cut short', /objects\/\w\w\//, 0.7],
  ['packs are cut short', /\.pack$/, 0.5],
  ["packs' indexes are empty", /\.idx$/, 0],
  ['refs are empty', /\/refs\//, 0],
  ['packed refs are cut short', /packed-refs$/, 0.7],
  ['every HEAD is empty', /HEAD$/, 0],
  ['config is cut short', /config$/, 0.5],
  ["Pawl's own files are cut short", /^workspace-state\/[^/]+\/[^/]+$/, 0.5],
  ['all of git is empty', /^repos\/|\/git\/|\.git$/, 0],
])('the work goes on after a restart when %s', async (_, pattern, part) => {
  const { dataDir, restart, request, source, remote } = await inMidBuild();
  cut(dataDir, pattern, part);

  const workspaces = restart();
  const goOn = async () => {
    const workspace = (await workspaces.open(request.id)) ?? (await workspaces.ensure(request, signal));
    const { head } = await commit(workspace);
    await changes(workspace);
    return { workspace, result: await push(workspace, source, head, signal) };
  };
  // Until it is given the source, a new process can only ask for another try.
  const { workspace, result } = await goOn().catch((error) => {
    if (error.type !== 'Transient') throw error;
    return goOn();
  });

  expect(result).toEqual({ outcome: 'pushed' });
  expect(git(remote, 'diff', '--name-only', 'main...eng-1')).toBe('committed.txt\nedited.txt\npushed.txt');
  expect(git(workspace.path, 'status', '--short')).toBe('');
  await workspaces.ensure({ ...request, id: 'ENG-2', branch: 'eng-2' }, signal);
  git(workspace.internal.clone.path, 'fsck', '--no-reflogs');
});

test("a repair in mid-command leaves another issue's unpushed commits as they are", async () => {
  const { ensure, source, remote } = createProject();
  const [hurt, other] = [await ensure(), await ensure({ id: 'ENG-2', branch: 'eng-2' })];
  const kept = await commit(other, { 'other.txt': 'o' });
  const { head } = await commit(hurt, { 'b.txt': 'b' });
  cut(hurt.internal.clone.path, new RegExp(head.slice(2)), 0);

  const [again, found] = await Promise.all([commit(hurt, { 'c.txt': 'c' }), changes(other)]);
  expect(found.head).toBe(kept.head);
  await push(hurt, source, again.head, signal);
  expect(git(remote, 'diff', '--name-only', 'main...eng-1')).toBe('b.txt\nc.txt');
  expect((await changes(other)).head).toBe(kept.head);
});

test('a checkout of one commit is made from a clone whose objects are empty', async () => {
  const { ensure, restart, dataDir, source, first } = createProject();
  await ensure();
  cut(dataDir, /objects\/\w\w\//, 0);
  const workspace = await restart().ensureDetached({ id: 'check', source, commit: first }, signal);
  expect(read(workspace.path, 'a.txt')).toBe('one\n');
  expect(await changes(workspace, 'main')).toMatchObject({ fileCount: 0 });
});

test('files whose starting point is lost for good are kept aside, and do not pass for edits', async () => {
  const { ensure, personPushes, first, remote, dataDir } = createProject();
  personPushes('main', { 'dropped.txt': 'x' });
  const workspace = await ensure();
  write(workspace.path, { 'b.txt': 'b' });
  git(remote, 'update-ref', 'refs/heads/main', first);
  git(remote, 'gc', '-q', '--prune=now');
  rmSync(workspace.internal.clone.path, { recursive: true });

  await ensure();
  const kept = readdirSync(join(dataDir, 'workspaces')).find((name) => name.includes('.kept-'))!;
  expect(read(join(dataDir, 'workspaces', kept), 'b.txt')).toBe('b');
  expect([git(workspace.path, 'status', '--short'), read(workspace.path, 'dropped.txt')]).toEqual(['', null]);
});

test('a trial whose file is empty is still taken out', async () => {
  const { ensure, personPushes, workspaces } = createProject();
  const pushed = personPushes('eng-1', { 'b.txt': 'b' }, 'main');
  const workspace = await ensure();
  await withWorktree(workspace, signal, (tree) => beginTrial(tree, pushed, pushed));
  await commit(workspace, { 'b.txt': 'half' });
  write(workspace.stateDir, { 'trial.json': '', 'git-process.json': '', 'checkout/installed.json': '{"ver' });
  await endTrial((await workspaces.open('ENG-1'))!);
  expect(read(workspace.path, 'b.txt')).toBe('b');
});
