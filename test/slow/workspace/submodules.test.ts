import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { changes } from '../../../activities/workspace/changes.ts';
import { fillIn } from '../../../activities/workspace/fill.ts';
import { leftOutOf } from '../../../activities/workspace/left-out-report.ts';
import { tidyLeftovers, watchForLeftovers } from '../../../activities/workspace/leftovers.ts';
import { submoduleSource } from '../../../activities/workspace/submodule-address.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import { checkoutState, type Workspace } from '../../../activities/workspace/workspace.ts';
import { hostedProject, personGit, TRACK_BIN } from '../../activities/workspace/hosted.ts';
import {
  author,
  commit,
  createProject,
  git,
  read,
  scratchFolder,
  signal,
  write,
} from '../../activities/workspace/project.ts';

const modules = (urls: Record<string, string>) => ({
  '.gitmodules': Object.entries(urls)
    .map(([path, url]) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`)
    .join(''),
});
const leftOut = async (workspace: Workspace) => (await leftOutOf(workspace, { ignored: false })).files;

async function withLib(options = {}) {
  const project = await hostedProject(options);
  const lib = await project.addRepo('acme/lib', { 'lib.js': 'one', 'other.js': 'other' });
  const person = await project.clone();
  const base = await person.push(modules({ 'vendor/lib': '../lib.git' }), {
    'vendor/lib': await lib.git('rev-parse', 'HEAD'),
  });
  const moveLib = async (files: Record<string, string>) =>
    person.push({}, { 'vendor/lib': await lib.push(files) });
  return { ...project, lib, person, base, moveLib };
}

test.each([
  ['../lib.git', 'token for acme/lib'],
  ['../../other/Lib', 'token for other/lib'],
  ['git@git.example:acme/lib.git', 'token for acme/lib'],
  ['ssh://git@git.example:2222/acme/lib', 'token for acme/lib'],
  ['git://git.example/acme/lib.git', 'token for acme/lib'],
  ['http://me@GIT.example/acme/lib/', 'token for acme/lib'],
  ['https://me:pw@other.example/a/b/c.git', 'https://other.example/a/b/c.git'],
  ['git@other.example:a/b.git', 'https://other.example/a/b.git'],
  ['https://git.example:8443/acme/lib', 'https://git.example:8443/acme/lib'],
  ['https://git.example.other.example/acme/lib', 'https://git.example.other.example/acme/lib'],
  ['https://git.example@other.example/acme/lib', 'https://other.example/acme/lib'],
  ['https://git.example/api/v3/user', null],
  ['http://other.example/a/b', null],
  ['file:///srv/lib', null],
  ['file://git.example/acme/lib', null],
  ['/srv/lib', null],
  ['lib', null],
  ['ext::sh -c true', null],
  ['--upload-pack=true', null],
])('the address %s', (written, expected) => {
  const neighbor = (repo: string) => ({ name: repo, url: `token for ${repo}` });
  const home = { name: 'acme/shop', url: 'https://git.example/acme/shop.git', neighbor };
  expect(submoduleSource(home, home, written)?.url ?? null).toBe(expected);
});

test('nested submodules and their LFS files are there, and a second checkout downloads nothing', async () => {
  const { addRepo, lib, person, ensure, checkOut, calls } = await withLib({ apps: true });
  const deep = await (await addRepo('other/deep', TRACK_BIN)).push({ 'a.bin': 'deep' });
  const pinned = await lib.push(modules({ deep: 'git@127.0.0.1:other/deep.git' }), { deep });
  await lib.push({ 'lib.js': 'not pinned' });
  await person.push({}, { 'vendor/lib': pinned });

  const workspace = await ensure();
  const { head } = await commit(workspace, { 'b.txt': 'work' });
  const before = [await calls('git fetch'), await calls('lfs download')];
  for (const { path } of [workspace, await checkOut(head)]) {
    expect([read(path, 'vendor/lib/lib.js'), read(path, 'vendor/lib/deep/a.bin')]).toEqual(['one', 'deep']);
    expect(git(path, 'status', '--short')).toBe('');
    expect(git(join(path, 'vendor/lib'), 'rev-parse', 'HEAD')).toBe(pinned);
    git(path, 'submodule', 'update', '--init');
  }
  expect([await calls('git fetch'), await calls('lfs download')]).toEqual(before);
  expect((await changes(workspace)).files.map(({ path }) => path)).toEqual(['b.txt']);
  expect(await leftOut(workspace)).toEqual([]);
});

test('a submodule follows the base, and leaves nothing behind when the base drops it', async () => {
  const { ensure, source, person, moveLib } = await withLib();
  const workspace = await ensure();
  await commit(workspace, { 'b.txt': 'work' });
  const takeBase = async () => {
    await sync(workspace, source, { author, takeBase: true }, signal);
    await fillIn(workspace, source, signal);
  };
  await moveLib({ 'lib.js': 'two' });
  await takeBase();
  expect(read(workspace.path, 'vendor/lib/lib.js')).toBe('two');

  await person.push({ '.gitmodules': '' }, { 'vendor/lib': null });
  await person.push({ 'vendor/lib/lib.js': 'a plain file' });
  await takeBase();
  expect(readdirSync(join(workspace.path, 'vendor/lib'))).toEqual(['lib.js']);
  expect(read(workspace.path, 'vendor/lib/lib.js')).toBe('a plain file');
  expect(await commit(workspace)).toMatchObject({ committed: false });
});

test('edits inside a submodule are not committed, but named and kept', async () => {
  const { ensure, workspaces, moveLib, person } = await withLib();
  const workspace = await ensure();
  await watchForLeftovers(workspace);
  write(workspace.path, { 'vendor/lib/built.js': 'by setup' });
  await tidyLeftovers(workspace);
  rmSync(join(workspace.path, 'vendor/lib/.git'), { recursive: true });
  const edits = { 'vendor/lib/lib.js': 'edited', 'vendor/lib/new.js': 'new' };
  expect(await commit(workspace, edits)).toMatchObject({ committed: false });
  const named = Object.keys(edits).map((path) => ({ path, reason: 'submodule' }));
  expect(await leftOut(workspace)).toEqual(named);
  expect(await workspaces.removeIfSpare(workspace.id)).toBe(false);

  await moveLib({ 'other.js': 'moved' });
  await ensure();
  await moveLib({ 'lib.js': 'in the way' });
  await ensure();
  expect([read(workspace.path, 'vendor/lib/other.js'), read(workspace.path, 'vendor/lib/lib.js')]).toEqual([
    'moved',
    'edited',
  ]);
  expect(await leftOut(workspace)).toEqual(named);

  await person.push({ '.gitmodules': '' }, { 'vendor/lib': null });
  await ensure();
  const kept = readdirSync(dirname(workspace.path)).find((name) => name.includes('.kept-'))!;
  expect(read(join(dirname(workspace.path), kept), 'lib.js')).toBe('edited');
  expect(await commit(workspace)).toMatchObject({ committed: false });
});

test("an agent's .gitmodules sends Pawl nowhere, pushed or not", async () => {
  const { addRepo, ensure, checkOut } = await withLib();
  await addRepo('acme/payroll', { 'salaries.csv': 'private' });
  const workspace = await ensure();
  const { head } = await commit(workspace, modules({ 'vendor/lib': '../payroll.git' }));
  await expect(checkOut(head)).rejects.toThrow(/an address that the base branch does not have, .*payroll/);
  expect(read((await ensure()).path, 'vendor/lib/lib.js')).toBe('one');
  expect(readdirSync(join(workspace.internal.clone.path, 'submodules/repos'))).toEqual([
    expect.stringMatching(/^acme-lib/),
  ]);

  const local = await commit(workspace, modules({ 'vendor/lib': scratchFolder() }));
  await expect(checkOut(local.head)).rejects.toThrow(/Pawl does not fetch the submodule `vendor\/lib`/);
});

test('a commit of a submodule that the base does not name cannot name addresses either', async () => {
  const { addRepo, lib, person, checkOut } = await withLib();
  const payroll = await (
    await addRepo('acme/payroll', { 'salaries.csv': 'private' })
  ).git('rev-parse', 'HEAD');
  await person.git('checkout', '-b', 'stranger');
  const harmless = await person.push({}, { 'vendor/lib': await lib.push({ 'lib.js': 'two' }) });
  expect(read((await checkOut(harmless)).path, 'vendor/lib/lib.js')).toBe('two');
  const head = await person.push(
    {},
    { 'vendor/lib': await lib.push(modules({ x: '../payroll' }), { x: payroll }) },
  );
  await expect(checkOut(head)).rejects.toThrow(
    /`vendor\/lib\/x` has an address that the base branch does not have/,
  );
});

test('.gitmodules reads the same as Windows saves it', async () => {
  const { person, ensure } = await withLib();
  const text = modules({ 'vendor/lib': '../lib.git' })['.gitmodules'];
  await person.push({ '.gitmodules': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
  expect(read((await ensure()).path, 'vendor/lib/lib.js')).toBe('one');
});

test('another host gets no token', async () => {
  const folder = scratchFolder();
  const certificate =
    '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', ['req', ...certificate.split(' ')], { cwd: folder, stdio: 'pipe' });
  const { remote, first } = createProject();
  git(remote, 'update-server-info');
  const tokens = new Set<string | undefined>();
  const server = createServer(
    { key: read(folder, 'key')!, cert: read(folder, 'cert')! },
    (request, response) => {
      tokens.add(request.headers.authorization);
      const file = join(remote, request.url!.replace('/lib.git', '').split('?')[0]!);
      response.writeHead(existsSync(file) ? 200 : 404).end(existsSync(file) ? readFileSync(file) : '');
    },
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { clone, ensure } = await hostedProject({}, { GIT_SSL_CAINFO: join(folder, 'cert') });
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/lib.git`;
  await (await clone()).push(modules({ lib: url }), { lib: first });
  expect(read((await ensure()).path, 'lib/a.txt')).toBe('one\n');
  expect([...tokens]).toEqual([undefined]);
  server.close();
});

test('a submodule that cannot be had is named, and one that is turned off is not asked for', async () => {
  const { person, ensure } = await withLib();
  await person.push({}, { 'vendor/lib': '1'.repeat(40) });
  await expect(ensure()).rejects.toThrow(
    /acme\/lib has no commit 1{40}, which the submodule `vendor\/lib` is at/,
  );
  await person.push(modules({ 'vendor/lib': '../gone' }));
  await expect(ensure()).rejects.toMatchObject({
    type: 'Permanent',
    message: expect.stringMatching(/^The submodule `vendor\/lib` cannot be fetched[^]*Check the repo's name/),
  });
  await person.push({
    '.gitmodules': `${modules({ 'vendor/lib': '../gone' })['.gitmodules']}\tupdate = none\n`,
  });
  expect(readdirSync(join((await ensure()).path, 'vendor/lib'))).toEqual([]);
});

test('a damaged index or cache is made again, and no file is written through a link', async () => {
  const { ensure, checkOut, base, moveLib } = await withLib();
  const workspace = await ensure();
  write(workspace.path, { 'vendor/lib/lib.js': 'edited' });
  for (const folder of [
    checkoutState(workspace, 'submodules'),
    join(workspace.internal.clone.path, 'submodules'),
  ]) {
    const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    for (const file of files.filter((name) => /index$|objects\/(..\/\w+|pack\/.+)$/.test(name)))
      truncateSync(join(folder, file));
  }
  await ensure();
  expect(await leftOut(workspace)).toEqual([{ path: 'vendor/lib/lib.js', reason: 'submodule' }]);
  expect(read((await checkOut(base)).path, 'vendor/lib/lib.js')).toBe('one');

  const outside = scratchFolder();
  rmSync(join(workspace.path, 'vendor/lib'), { recursive: true });
  symlinkSync(outside, join(workspace.path, 'vendor/lib'));
  await moveLib({ 'lib.js': 'two' });
  await ensure();
  expect(readdirSync(outside)).toEqual([]);
});

test("a local repo's submodules come from its own checkout, and a reset undoes edits in them", async () => {
  const [{ workspaces, remote }, repo] = [createProject(), scratchFolder()];
  for (const args of [['init'], ['submodule', 'add', remote, 'lib'], ['commit', '-m', 'Start']])
    await personGit(repo, ...args);
  rmSync(remote, { recursive: true });
  const request = { id: 'run', source: { name: repo, url: repo }, commit: git(repo, 'rev-parse', 'HEAD') };
  const checkOut = async () =>
    fillIn(await workspaces.ensureDetached(request, signal), request.source, signal);
  write((await checkOut()).path, { 'lib/a.txt': 'edited' });
  expect(read((await checkOut()).path, 'lib/a.txt')).toBe('one\n');
});
