import { mkdirSync, renameSync, rmSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitEdits, foldUnpushed } from '../../../activities/workspace/commit.ts';
import { discardChanges, editsIn, isAllPushed } from '../../../activities/workspace/edits.ts';
import { textOf } from '../../../activities/workspace/git.ts';
import { noteTurnEnd, noteTurnStart } from '../../../activities/workspace/keep.ts';
import { leftOutOf, tellLeftOut } from '../../../activities/workspace/left-out-report.ts';
import { sync } from '../../../activities/workspace/sync.ts';
import { withWorktree, type Workspace } from '../../../activities/workspace/workspace.ts';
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

const named = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, `${path}\n`]));
const diffOf = (workspace: Workspace, base: string) =>
  git(workspace.path, 'diff', '-z', '--name-only', '--no-renames', base, 'HEAD').split('\0').filter(Boolean);
const reasonsIn = async (workspace: Workspace) =>
  Object.fromEntries(
    (await withWorktree(workspace, signal, editsIn)).leftOut.map(({ path, reason }) => [
      textOf(path),
      reason,
    ]),
  );

test('what tools leave stays on the disk and out of the commit, and its lookalikes are work', async () => {
  const { ensure, first } = createProject(
    named(['web/package.json', 'crate/Cargo.toml', 'app/App.csproj', 'Readme.md']),
  );
  const workspace = await ensure();
  const junk = {
    '.env': 'secret',
    'web/.env.local': 'secret',
    id_rsa: 'secret',
    'infra/terraform.tfstate': 'secret',
    'node_modules/': 'dependencies',
    'my-env/': 'dependencies',
    'src/__pycache__/': 'cache',
    '.pytest_cache/': 'cache',
    'src/.DS_Store': 'scratch',
    'src/.a.js.swp': 'scratch',
    '#notes#': 'scratch',
    '.claude/settings.local.json': 'scratch',
    '.idea/': 'settings',
    'a.txt.orig': 'backup',
    'a.txt.rej': 'backup',
    'npm-debug.log': 'log',
    'core.4711': 'log',
    'dev.sqlite3': 'database',
    'pgdata/': 'database',
    'web/dist/': 'build',
    'crate/target/': 'build',
    'app/obj/': 'build',
    'main.o': 'build',
    'src/aux.js': 'name',
    'what?.md': 'name',
    'dots./': 'name',
    'README.md': 'name',
    'Web/': 'name',
  };
  const byContent = {
    core: `\x7fELF${'\0'.repeat(12)}\x04\0`,
    server: `\x7fELF${'\0'.repeat(12)}\x02\0`,
    state: 'SQLite format 3\0',
    'tls/server.pem': '-----BEGIN EC PRIVATE KEY-----\n',
  };
  const work = [
    '.claude/commands/go.md',
    '.env.example',
    '.npmrc',
    'auxiliary.js',
    'bin/run',
    'build/make.sh',
    'id_rsa.pub',
    'lib/core',
    'lib/core.js',
    'src/env/index.js',
    'src/target/aim.rs',
    'test/fixtures/app.log',
    'tls/cert.pem',
  ];
  write(workspace.path, { ...byContent, ...named([...work, 'my-env/pyvenv.cfg', 'pgdata/PG_VERSION']) });
  write(workspace.path, named(Array.from({ length: 300 }, (_, n) => `node_modules/p${n}/index.js`)));
  await commit(workspace, named(Object.keys(junk).map((path) => path.replace(/\/$/, '/file'))));

  expect(diffOf(workspace, first)).toEqual(work);
  expect(await reasonsIn(workspace)).toEqual({
    ...junk,
    core: 'log',
    server: 'build',
    state: 'database',
    'tls/server.pem': 'secret',
  });
  expect(await leftOutOf(workspace, { ignored: false })).toMatchObject({ files: { length: 20 }, more: 12 });

  write(workspace.path, { 'planted.txt': 'by a reviewer' });
  await discardChanges(workspace);
  expect(['planted.txt', '.env', 'web/dist/file'].map((path) => read(workspace.path, path))).toEqual([
    null,
    '.env\n',
    'web/dist/file\n',
  ]);
});

test('links that lead out of the repo and clones of other repos are left out', async () => {
  const { ensure, first, remote, root } = createProject();
  const workspace = await ensure();
  const links = {
    absolute: join(workspace.path, 'a.txt'),
    up: '../other',
    here: '.',
    round: 'here/..',
    own: '.git',
    good: 'a.txt',
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(workspace.path, path));
  git(root, 'clone', '-q', remote, join(workspace.path, 'reference'));
  await commit(workspace);
  expect(diffOf(workspace, first)).toEqual(['good', 'here']);
  expect(await reasonsIn(workspace)).toEqual({
    absolute: 'link',
    up: 'link',
    round: 'link',
    own: 'link',
    'reference/': 'repository',
  });
});

test('what the repo tracks, vendors or moves is work', async () => {
  const tracked = [
    '.env',
    'package.json',
    'dist/a.js',
    'node_modules/a/index.js',
    'samples/one.log',
    'old/seed.db',
    'Name.md',
  ];
  const { ensure, first } = createProject(named(tracked));
  const workspace = await ensure();
  mkdirSync(join(workspace.path, 'new'));
  renameSync(join(workspace.path, 'old/seed.db'), join(workspace.path, 'new/seed.db'));
  renameSync(join(workspace.path, 'Name.md'), join(workspace.path, 'NAME.md'));
  const added = [
    'dist/b.js',
    'node_modules/b/dist/index.js',
    'node_modules/b/package.json',
    'samples/two.log',
  ];
  await commit(workspace, {
    '.env': 'edited\n',
    ...named([...added, 'node_modules/b/.env', 'lib/node_modules/c.js']),
  });
  await commit(workspace, { 'later.txt': '' });
  expect(diffOf(workspace, first)).toEqual(
    ['.env', 'NAME.md', 'Name.md', 'later.txt', 'new/seed.db', 'old/seed.db', ...added].toSorted(),
  );
  expect(await reasonsIn(workspace)).toEqual({
    'lib/node_modules/': 'dependencies',
    'node_modules/b/.env': 'secret',
  });
});

test('KEEP lets through what it names, from then on, and nothing beside it', async () => {
  const { ensure, first, source, personPushes } = createProject({
    'package.json': '{}',
    '.gitignore': '*.csv\nignored/\n',
  });
  const workspace = await ensure();
  const wanted = ['.env.test', 'data/rows.csv', 'dist/app.js', 'ignored/deep/x', 'seeds/a.db'];
  write(workspace.path, named([...wanted, 'dist/app.js.map', 'seeds/.env', 'seeds/b.csv', 'ignored/y']));
  expect((await tellLeftOut(workspace, { ignored: false })).isNews).toBe(true);
  expect((await leftOutOf(workspace, { ignored: false })).isNews).toBe(false);

  await noteTurnEnd(workspace, 'KEEP: .env.test\nKEEP: data/rows.csv\nKEEP: dist/app.js\nKEEP: missing', {
    texts: async () => ['Add a `.env.test`.'],
  });
  await noteTurnEnd(workspace, 'KEEP: ignored/deep/\nKEEP: seeds/');
  await commit(workspace);
  expect(diffOf(workspace, first)).toEqual(wanted);
  personPushes('main', { 'b.txt': '' });
  expect(await sync(workspace, source, { author, takeBase: true }, signal)).toMatchObject({
    outcome: 'synced',
  });
  expect(await leftOutOf(workspace, { ignored: false })).toMatchObject({
    files: [{ path: 'dist/' }, { path: 'seeds/.env' }],
    kept: ['.env.test', 'data/rows.csv', 'dist/app.js', 'ignored/deep', 'seeds'],
  });
});

test('a file of the secret kind is kept only once a person or the config names it', async () => {
  const { ensure, first } = createProject({ '.gitignore': '.env\n' });
  const workspace = await ensure();
  const files = ['.aws/credentials', '.env', '.env.bak', '.ssh/config', 'keys/a.p12', 'web/.env.test'];
  write(workspace.path, named(files));
  const reply = files.map((path) => `KEEP: ${path.replace('/config', '/')}`).join('\n');
  await noteTurnEnd(workspace, reply, { texts: async () => ['Read process.env, as in .env.example'] });
  await commit(workspace);
  expect(diffOf(workspace, first)).toEqual([]);
  expect(Object.values(await reasonsIn(workspace))).toEqual(files.map(() => 'secret'));

  await noteTurnEnd(workspace, '', { texts: async () => ['Commit .env.test.'], allowSecretsIn: ['keys/'] });
  await commit(workspace);
  expect(diffOf(workspace, first)).toEqual(['keys/a.p12', 'web/.env.test']);
});

test("tools' stores, logins and reports are left out, also below folders that the repo tracks", async () => {
  const tracked = [
    'Gemfile',
    'pom.xml',
    'vendor/.keep',
    'deps/a/a.c',
    'third_party/a.c',
    'zero/.yarn/cache/a.zip',
  ];
  const { ensure, first } = createProject(named(tracked));
  const workspace = await ensure();
  const junk = {
    dependencies:
      'vendor/bundle/ .yarn/unplugged/ .yarn/cache/ .pnpm-store/ .cargo/registry/ deps/a/node_modules/ ' +
      'vendor/node_modules/ third_party/.venv/',
    secret:
      '.bundle/config .codex/auth.json .config/gh/hosts.yml .docker/config.json local.settings.json .secrets',
    cache: '.output/ storybook-static/ junit.xml coverage.xml',
  };
  const reasons = Object.entries(junk).flatMap(([reason, paths]) =>
    paths.split(' ').map((path) => [path, reason]),
  );
  const work = [
    '.cargo/config.toml',
    '.docker/Dockerfile',
    '.yarn/patches/a.patch',
    'src/bundle/config',
    'test/fixtures/junit.xml',
    'zero/.yarn/cache/b.zip',
  ];
  await commit(workspace, named([...work, ...reasons.map(([path]) => path!.replace(/\/$/, '/file'))]));
  expect(diffOf(workspace, first)).toEqual(work);
  expect(await reasonsIn(workspace)).toEqual(Object.fromEntries(reasons));
});

test('ignored source is news though nothing failed, and ignored output is not', async () => {
  const workspace = await createProject({
    ...named(['web/package.json', 'web/app.js', 'pkg/package.json', 'pkg/src/a/b.ts', 'api/main.ts']),
    '.gitignore': 'lib/\ndist/\nbuild/\nreports/\nnode_modules/\n.env\n*.log\n*.out\n*-lock.json\napi/*.js\n',
  }).ensure();
  await noteTurnStart(workspace, 'turn');
  await sleep(25);
  write(workspace.path, {
    ...named([
      'pkg/lib/a/b.js',
      'pkg/lib/a/b.d.ts',
      'web/dist/x.js',
      'build/x.js',
      'reports/x.json',
      'api/main.js',
    ]),
    ...named([
      'node_modules/a.js',
      '.env',
      'a.log',
      'a.out',
      'web/package-lock.json',
      'ui/lib/x.js',
      'ui/lib/x.js.map',
    ]),
    'api/client.js': '// Generated by a tool\n',
  });
  expect(await leftOutOf(workspace, { ignored: false })).toMatchObject({ files: [], isNews: false });

  const work = ['pkg/src/build/plan.ts', 'web/lib/format.js'];
  write(workspace.path, named(work));
  const files = work.map((path) => ({ path, reason: 'ignored' }));
  expect(await tellLeftOut(workspace, { ignored: false })).toMatchObject({ files, isNews: true });
  expect(await leftOutOf(workspace, { ignored: false })).toMatchObject({ files, isNews: false });
});

test('junk that an unconfined agent committed itself is in no commit that is pushed', async () => {
  const { ensure, first } = createProject();
  const workspace = await ensure();
  write(workspace.path, named(['.env', 'b.txt', 'node_modules/a/index.js']));
  git(workspace.path, 'add', '-A');
  git(workspace.path, 'commit', '-qm', 'Everything');
  await commit(workspace);
  await foldUnpushed(workspace, { message: 'Work', author });
  expect(git(workspace.path, 'log', '--format=', '--name-only', `${first}..HEAD`)).toBe('b.txt');
  expect(await reasonsIn(workspace)).toEqual({ '.env': 'secret', 'node_modules/': 'dependencies' });
});

test("the ignored files that are named are the agent's, not those of setup or tools", async () => {
  const workspace = await createProject({
    '.gitignore': '*.csv\n*.pyc\ngen/\nmany/\nnode_modules/\n',
  }).ensure();
  // The file system's clock lags by a few milliseconds.
  const later = async (deed: () => unknown) => (await sleep(25), deed());
  write(workspace.path, named(['gen/by-setup.js', 'setup.csv']));
  await later(() => noteTurnStart(workspace, 'turn'));
  const many = Array.from({ length: 6 }, (_, n) => `many/${n}`);
  await later(() =>
    write(workspace.path, named(['test/rows.csv', 'gen/mine.js', 'a.pyc', 'node_modules/a.js', ...many])),
  );
  await noteTurnEnd(workspace, '');
  await later(() => write(workspace.path, named(['after.csv'])));
  const { files } = await leftOutOf(workspace, { ignored: true });
  expect(files).toEqual(
    ['test/rows.csv', 'gen/mine.js', 'many/'].map((path) => ({ path, reason: 'ignored' })),
  );
});

test('a new file over 100 MiB is not stored, even if kept, and its workspace is not spare', async () => {
  const { ensure, first } = createProject();
  const workspace = await ensure();
  write(workspace.path, { 'big.bin': '' });
  truncateSync(join(workspace.path, 'big.bin'), 150_000_000);
  await noteTurnEnd(workspace, 'KEEP: big.bin');
  const objects = git(workspace.path, 'count-objects');
  expect(await commit(workspace)).toEqual({ head: first, committed: false });
  expect([git(workspace.path, 'count-objects'), await reasonsIn(workspace)]).toEqual([
    objects,
    { 'big.bin': 'too_large' },
  ]);
  expect(await withWorktree(workspace, signal, isAllPushed)).toBe(false);

  write(workspace.path, { '.gitattributes': '*.bin filter=lfs\n*.dll filter=lfs\n' });
  write(workspace.path, named(['plugin.dll', 'node_modules/a.dll']));
  expect(await reasonsIn(workspace)).toEqual({ 'node_modules/': 'dependencies' });
});

test('a stored file that disagrees with .gitattributes is in the diff only once it is edited', async () => {
  const stored = {
    'gradlew.bat': 'a\r\nb\r\n',
    'mixed.bat': 'a\r\nb\n',
    'unix.sh': 'a\r\n',
    'auto.md': 'a\r\n',
    'ident.c': '$Id: old $\n',
    'wide.rc': Buffer.from('\ufeffwide\n', 'utf16le'),
    'narrow.rc': 'not UTF-16\n',
    'plain.txt': 'a\r\n',
  };
  const { ensure, remote, root } = createProject(stored);
  // A commit that adds the rules and stores no file anew.
  const rules =
    '*.bat text eol=crlf\n*.sh text eol=lf\n*.md text=auto\n*.c ident\n*.rc working-tree-encoding=UTF-16\n';
  const person = join(root, 'person');
  write(person, { '.gitattributes': rules });
  git(person, 'add', '.gitattributes');
  git(person, 'commit', '-qm', 'Rules');
  git(person, 'push', '-q', remote, 'HEAD:main');
  const base = git(person, 'rev-parse', 'HEAD');
  const workspace = await ensure();
  for (const path of Object.keys(stored)) utimesSync(join(workspace.path, path), 1, 1);
  expect(await commit(workspace)).toEqual({ head: base, committed: false });
  expect(await withWorktree(workspace, signal, isAllPushed)).toBe(true);

  await commit(workspace, { '.gitattributes': `${rules}*.txt text\n`, 'gradlew.bat': 'a\r\nc\r\n' });
  await commit(workspace);
  expect(diffOf(workspace, base)).toEqual(['.gitattributes', 'gradlew.bat']);
  await noteTurnEnd(workspace, 'KEEP: unix.sh');
  await commit(workspace);
  expect(diffOf(workspace, base)).toEqual(['.gitattributes', 'gradlew.bat', 'unix.sh']);
});

test.each([
  [
    'go',
    (folder: string) => ['a.txt', 'tmp'].forEach((path) => rmSync(join(folder, path), { recursive: true })),
    [],
  ],
  [
    'become folders',
    (folder: string) => (rmSync(join(folder, 'tmp/x')), write(folder, { 'tmp/x/y': '' })),
    ['a.txt', 'tmp/x/y'],
  ],
])('when files %s while Pawl commits, the commit is of what is there', async (_what, change, expected) => {
  const workspace = await createProject().ensure();
  write(workspace.path, named(['a.txt', 'b.txt', 'tmp/x']));
  const changes = [change];
  await withWorktree(workspace, signal, (tree) => {
    const run: typeof tree.git.run = (args, options) => {
      if (args.includes('--add')) changes.pop()?.(workspace.path);
      return tree.git.run(args, options);
    };
    return commitEdits({ ...tree, git: { ...tree.git, run } }, { message: 'Work', author });
  });
  expect(filesOf(workspace)).toEqual(
    ['.gitignore', 'b.txt', ...expected].toSorted((a, b) => (a < b ? -1 : 1)),
  );
});
