import { push } from '../../../activities/workspace/push.ts';
import { signed } from '../../../activities/workspace/sign.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import { SHOP } from '../../sandbox/stage.ts';
import { hostedProject, requireSignatures, TRACK_BIN } from '../../activities/workspace/hosted.ts';
import { author, commit, git, read, SECRET, signal } from '../../activities/workspace/project.ts';

async function signingProject() {
  const project = await hostedProject({ apps: true });
  const person = await project.clone();
  await person.push(TRACK_BIN);
  await requireSignatures(project, 'ruleset');
  return { ...project, person };
}

test('work, a merge of the base and LFS files are signed as they are, and the pull request merges', async () => {
  const { ensure, source, person, asPerson, clone } = await signingProject();
  const workspace = await ensure();
  await commit(workspace, { 'a.bin': 'content' }, 'Größe\n\nCo-authored-by: A <a@example.com>');
  await person.push({ 'b.txt': 'base' });
  await sync(workspace, source, { author, takeBase: true }, signal);
  const { head } = await commit(workspace, { 'c.txt': 'more' });

  const twin = await signed(workspace, source, head, signal);
  const story = (id: string) => git(workspace.path, 'log', '--first-parent', '--format=%T %B', id);
  expect(story(twin)).toBe(story(head));
  expect([git(workspace.path, 'rev-parse', 'HEAD'), git(workspace.path, 'status', '-s')]).toEqual([twin, '']);
  expect(await person.git('ls-remote', 'origin', 'refs/pawl/*', 'eng-1')).toBe('');

  expect(await push(workspace, source, twin, signal)).toEqual({ outcome: 'pushed' });
  const { number } = (await asPerson.pulls.create({ ...SHOP, head: 'eng-1', base: 'main', title: 'Work' }))
    .data;
  expect((await asPerson.pulls.merge({ ...SHOP, pull_number: number })).data.merged).toBe(true);
  expect(read((await clone()).path, 'a.bin')).toBe('content');
});

test('a retry finds the twin that is pushed already', async () => {
  const { ensure, source } = await signingProject();
  const workspace = await ensure();
  const { head } = await commit(workspace, { 'b.txt': 'work' });
  const twin = await signed(workspace, source, head, signal);
  await push(workspace, source, twin, signal);
  expect(twin).not.toBe(head);
  expect(await signed(workspace, source, head, signal)).toBe(twin);
});

test('what may not be pushed does not leave to be signed', async () => {
  const { ensure, source, calls } = await signingProject();
  const workspace = await ensure();
  const { head } = await commit(workspace, { 'b.txt': SECRET });
  expect(await signed(workspace, source, head, signal)).toBe(head);
  expect(await calls('git push')).toBe(0);
});
