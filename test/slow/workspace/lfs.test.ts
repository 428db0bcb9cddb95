import { createHash } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import which from 'which';
import { changes } from '../../../activities/workspace/changes.ts';
import { discardChanges } from '../../../activities/workspace/edits.ts';
import { fillIn } from '../../../activities/workspace/fill.ts';
import { leftOutOf } from '../../../activities/workspace/left-out-report.ts';
import { NEEDS_GIT_LFS } from '../../../activities/workspace/lfs.ts';
import { push } from '../../../activities/workspace/push.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import { checkoutState } from '../../../activities/workspace/workspace.ts';
import { json, listen } from '../../../sandbox/http.ts';
import { hostedProject, personGit, TRACK_BIN } from '../../activities/workspace/hosted.ts';
import {
  author,
  commit,
  createProject,
  git,
  read,
  scratchFolder,
  SECRET,
  signal,
  write,
} from '../../activities/workspace/project.ts';

const oidOf = (text: string) => createHash('sha256').update(text).digest('hex');
const pointerTo = (text: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(text)}\nsize ${text.length}\n`;

async function lfsProject(files = {}, options = {}, env = {}) {
  const project = await hostedProject(options, env);
  const person = await project.clone();
  const base = await person.push({ ...TRACK_BIN, 'a.bin': 'first', 'art/ü b.bin': 'second', ...files });
  return { ...project, person, base };
}

test('LFS files are content in every checkout, and land as pointers with their objects', async () => {
  const { ensure, checkOut, source, clone, calls } = await lfsProject();
  const workspace = await ensure();
  expect([read(workspace.path, 'a.bin'), read(workspace.path, 'art/ü b.bin')]).toEqual(['first', 'second']);
  utimesSync(join(workspace.path, 'a.bin'), 1, 1);
  expect(git(workspace.path, 'status', '--short')).toBe('');
  expect(await commit(workspace)).toMatchObject({ committed: false });

  const large = 'x'.repeat(5000);
  const { head } = await commit(workspace, { 'a.bin': 'edited', 'new.bin': large });
  expect((await changes(workspace)).files.map(({ path }) => path)).toEqual(['a.bin', 'new.bin']);
  const check = await checkOut(head);
  expect(['a.bin', 'new.bin', 'art/ü b.bin'].map((path) => read(check.path, path))).toEqual([
    'edited',
    large,
    'second',
  ]);
  expect([await calls('lfs download'), await calls('lfs upload')]).toEqual([1, 0]);

  expect(await push(workspace, source, head, signal)).toEqual({ outcome: 'pushed' });
  const fresh = await clone('acme/shop', '--branch', 'eng-1');
  expect([read(fresh.path, 'a.bin'), read(fresh.path, 'new.bin')]).toEqual(['edited', large]);
  expect(`${await fresh.git('show', 'HEAD:new.bin')}\n`).toBe(pointerTo(large));

  write(workspace.path, { 'a.bin': 'a mistake' });
  await discardChanges(workspace);
  expect(read(workspace.path, 'a.bin')).toBe('edited');
});

test("a workspace is shown its own LFS objects, and no other's, also in a submodule", async () => {
  const { ensure, checkOut, addRepo, person } = await lfsProject();
  const lib = await addRepo('acme/lib', TRACK_BIN);
  const pinned = await person.push(
    { '.gitmodules': '[submodule "lib"]\n\tpath = lib\n\turl = ../lib.git\n' },
    { lib: await lib.push({ 'lib.bin': 'of lib' }) },
  );
  const workspace = await ensure();
  await commit(workspace, { 'new.bin': 'never pushed', 'lib/lib.bin': 'edited' });
  await leftOutOf(workspace, { ignored: false });

  const { gitDirs } = await checkOut(pinned);
  const names = gitDirs.flatMap((dir) => readdirSync(dir, { recursive: true, encoding: 'utf8' }));
  const oids = names.map((name) => basename(name)).filter((name) => /^\w{64}$/.test(name));
  expect(oids.toSorted()).toEqual(['first', 'second', 'of lib'].map(oidOf).toSorted());
  expect(gitDirs).toContainEqual(expect.stringMatching(/acme-lib.*\/objects$/));
});

test('what the base changes comes in as content, and a file stored raw is left alone', async () => {
  const { ensure, source, person } = await lfsProject({ 'raw.dat': 'stored before it was tracked' });
  await person.push({ '.gitattributes': `${TRACK_BIN['.gitattributes']}*.dat filter=lfs\n` });
  const workspace = await ensure();
  utimesSync(join(workspace.path, 'raw.dat'), 1, 1);
  await commit(workspace, { 'a.bin': 'ours' });
  await person.push({ 'art/ü b.bin': 'theirs' });
  await sync(workspace, source, { author, takeBase: true }, signal);
  await fillIn(workspace, source, signal);
  expect([read(workspace.path, 'a.bin'), read(workspace.path, 'art/ü b.bin')]).toEqual(['ours', 'theirs']);
  expect((await changes(workspace)).files.map(({ path }) => path)).toEqual(['a.bin']);
});

test.each([
  ["a key of Pawl's", `\0\0${SECRET}`],
  ['a key that only the scanner knows', `token = "ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}"\n`],
])('%s in LFS content stops the push, and nothing is uploaded', async (_, content) => {
  const { ensure, source, calls } = await lfsProject();
  const workspace = await ensure();
  const { head } = await commit(workspace, { 'a.bin': content });
  expect(await push(workspace, source, head, signal)).toMatchObject({
    fault: { reason: 'secret_in_diff', path: 'a.bin' },
  });
  expect([await calls('lfs upload'), await calls('git push')]).toEqual([0, 0]);
});

test('.lfsconfig has no say, and no other filter runs', async () => {
  const [other, asked] = [await listen(), [] as string[]];
  other.serve(async ({ url }) => json(404, asked.push(url.pathname)));
  const { ensure, source, person } = await lfsProject();
  const lfsconfig = `[lfs]\nurl = ${other.url}\npushurl = ${other.url}\nfetchexclude = *\n`;
  await person.push({
    'a.txt': 'text',
    '.gitattributes': `${TRACK_BIN['.gitattributes']}*.txt filter=cat\n`,
  });
  await person.git('config', 'lfs.url', `${await person.git('remote', 'get-url', 'origin')}/info/lfs`);
  await person.git('config', 'lfs.pushurl', await person.git('config', 'lfs.url'));
  await person.push({ '.lfsconfig': lfsconfig });

  const workspace = await ensure();
  expect(read(workspace.path, 'a.bin')).toBe('first');
  const { head } = await commit(workspace, { 'a.bin': 'edited', 'a.txt': 'more' });
  expect(await push(workspace, source, head, signal)).toEqual({ outcome: 'pushed' });
  await other.close();
  expect(asked).toEqual([]);
});

test('an outage is waited out, an expired token is renewed, and a spent budget is named', async () => {
  const { ensure, source, control } = await lfsProject({}, { apps: true });
  await control.inject({ kind: 'server_error', service: 'github', operation: 'lfs download', times: 100 });
  await expect(ensure()).rejects.toMatchObject({ type: 'Transient' });
  await control.clearFaults();
  const workspace = await ensure();
  const { head } = await commit(workspace, { 'a.bin': 'edited' });

  await control.inject({ kind: 'permanent_error', service: 'github', operation: 'lfs upload', times: 100 });
  await expect(push(workspace, source, head, signal)).rejects.toMatchObject({
    type: 'Permanent',
    message: expect.stringContaining("Raise the account's limit"),
  });
  await control.clearFaults();
  await control.expireTokens('github');
  expect(await push(workspace, { ...source, signer: undefined }, head, signal)).toEqual({
    outcome: 'pushed',
  });
});

test('a pointer to nothing fails a clean checkout, and leaves the Builder its workspace', async () => {
  const { ensure, checkOut } = await lfsProject();
  const { head } = await commit(await ensure(), { 'new.bin': pointerTo('nowhere') });
  await expect(checkOut(head)).rejects.toMatchObject({
    type: 'Permanent',
    message: expect.stringContaining('acme/shop has no content for the LFS files `new.bin`'),
  });
  expect(read((await ensure()).path, 'a.bin')).toBe('first');
});

test('a file or an object that a crash cut short is made again', async () => {
  const { ensure } = await lfsProject();
  const workspace = await ensure();
  const oid = oidOf('first');
  const object = join(workspace.internal.clone.path, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);
  for (const file of [object, join(workspace.path, 'a.bin')]) truncateSync(file);
  write(checkoutState(workspace), { 'filling.json': JSON.stringify({ version: 1, paths: ['a.bin'] }) });
  await ensure();
  expect([read(workspace.path, 'a.bin'), statSync(object).size]).toEqual(['first', 5]);
});

test('no file is written through a link', async () => {
  const { ensure } = await lfsProject();
  const [workspace, outside] = [await ensure(), scratchFolder()];
  write(outside, { 'ü b.bin': pointerTo('second') });
  rmSync(join(workspace.path, 'art'), { recursive: true });
  symlinkSync(outside, join(workspace.path, 'art'));
  await ensure();
  expect(read(outside, 'ü b.bin')).toBe(pointerTo('second'));
});

test('without git-lfs, only a repo that needs it fails, and says so', async () => {
  const bin = scratchFolder();
  for (const program of ['git', 'sh', 'mkdir']) symlinkSync(which.sync(program), join(bin, program));
  const { ensure, clone } = await hostedProject({}, { PATH: bin });
  const workspace = await ensure();
  expect(await commit(workspace, { 'a.txt': 'text' })).toMatchObject({ committed: true });
  expect(existsSync(join(workspace.internal.clone.path, 'lfs'))).toBe(false);
  await (await clone()).push({ ...TRACK_BIN, 'a.bin': 'first' });
  await expect(ensure('eng-2')).rejects.toMatchObject({ type: 'Permanent', message: NEEDS_GIT_LFS });
});

test("a local repo's LFS files come from its own store", async () => {
  const [{ workspaces }, repo] = [createProject(), scratchFolder()];
  write(repo, { ...TRACK_BIN, 'a.bin': 'first' });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await personGit(repo, ...args);
  const source = { name: repo, url: repo };
  const workspace = await workspaces.ensureDetached(
    { id: 'run', source, commit: git(repo, 'rev-parse', 'HEAD') },
    signal,
  );
  await fillIn(workspace, source, signal);
  expect(read(workspace.path, 'a.bin')).toBe('first');
});
