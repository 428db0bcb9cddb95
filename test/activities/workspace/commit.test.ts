import {
  appendFileSync,
  chmodSync,
  existsSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { changes } from '../../../activities/workspace/changes.ts';
import { discardChanges } from '../../../activities/workspace/edits.ts';
import { noteTurnEnd } from '../../../activities/workspace/keep.ts';
import { commit, createProject, filesOf, git, read, write } from './project.ts';

test('a commit holds every kind of edit, under any file name, and is never empty', async () => {
  const { ensure, first } = createProject({ 'old.txt': 'moved\n'.repeat(9), 'dir/gone.txt': 'x\n' });
  const workspace = await ensure();
  expect(await commit(workspace, { 'ignored/x': 'x' })).toEqual({ head: first, committed: false });

  renameSync(join(workspace.path, 'old.txt'), join(workspace.path, 'new name.txt'));
  rmSync(join(workspace.path, 'dir'), { recursive: true });
  symlinkSync('ignored', join(workspace.path, 'dir'));
  const odd = ['--force', ':(top)*', 'odd/tab\tand\nline', '日本語 "x"', '$(touch y)'];
  await noteTurnEnd(workspace, odd.map((name) => `KEEP: ${name}`).join('\n') + '\nKEEP: odd');
  const files = { 'a.txt': 'two\nthree\n', 'image.bin': Buffer.from([0, 1, 2]) };
  await commit(
    workspace,
    { ...files, ...Object.fromEntries(odd.map((name) => [name, `${name.length}\n`])) },
    '-m #1',
  );

  expect(git(workspace.path, 'log', '-1', '--format=%an|%ce|%s')).toBe('Pawl|pawl@example.com|-m #1');
  expect(git(workspace.path, 'status', '--short')).toBe('');
  expect(await changes(workspace)).toMatchObject({
    base: first,
    fileCount: 10,
    files: expect.arrayContaining([
      { path: 'a.txt', change: 'modified', added: 2, removed: 1 },
      { path: 'new name.txt', change: 'renamed', added: 0, removed: 0 },
      { path: 'dir/gone.txt', change: 'deleted', added: 0, removed: 1 },
      { path: 'image.bin', change: 'added', added: null, removed: null },
      ...odd.map((path) => ({ path, change: 'added', added: 1, removed: 0 })),
    ]),
  });
});

// macOS refuses such names.
(process.platform === 'linux' ? describe : describe.skip)('on Linux', () => {
  test('a name that is not UTF-8 is committed, and a long list of files is cut to 50', async () => {
    const workspace = await createProject().ensure();
    writeFileSync(Buffer.from(`${workspace.path}/caf\xe9`, 'latin1'), 'x');
    await noteTurnEnd(workspace, 'KEEP: caf\ufffd');
    await commit(workspace, Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`f${n}`, `${n}`])));
    const { fileCount, files } = await changes(workspace);
    expect([fileCount, files.length]).toEqual([61, 50]);
  });
});

test('folders with a .git of their own are committed as plain files', async () => {
  const workspace = await createProject().ensure();
  rmSync(join(workspace.path, 'a.txt'));
  write(workspace.path, { 'app/x': 'x', 'app/inner/y': 'y', 'a.txt/z': 'z' });
  for (const folder of ['app/inner', 'a.txt']) {
    git(join(workspace.path, folder), 'init', '-q');
    git(join(workspace.path, folder), 'commit', '-qm', 'Start', '--allow-empty');
  }
  git(workspace.path, 'init', '-q', 'app');
  git(workspace.path, 'init', '-q', 'empty');
  await commit(workspace);
  expect(filesOf(workspace)).toEqual(['.gitignore', 'a.txt/z', 'app/inner/y', 'app/x']);
  expect((await commit(workspace)).committed).toBe(false);
});

test("a rewritten .git file, hooks, filters and the user's config run nothing", async () => {
  const { ensure, root, home } = createProject();
  const workspace = await ensure();
  const script = join(root, 'script');
  const config = `[core]\nfsmonitor=${script}\n[filter "x"]\nclean=${script}\nsmudge=${script}\n[diff "x"]\ntextconv=${script}\n`;
  git(root, 'init', '-q', '--bare', 'other.git');
  write(home, { '.gitconfig': config });
  const programs = [script];
  for (const gitDir of [join(root, 'other.git'), workspace.internal.clone.path]) {
    appendFileSync(join(gitDir, 'config'), config);
    programs.push(
      ...['reference-transaction', 'post-index-change'].map((hook) => join(gitDir, 'hooks', hook)),
    );
  }
  for (const program of programs) {
    write('/', { [program]: `#!/bin/sh\ntouch ${root}/ran\n` });
    chmodSync(program, 0o755);
  }

  const files = {
    '.git': `gitdir: ${root}/other.git`,
    '.gitattributes': '* filter=x diff=x',
    'a.txt': 'two\n',
  };
  await commit(workspace, files);
  write(workspace.path, { 'a.txt': 'three\n' });
  await discardChanges(workspace);
  expect((await changes(workspace)).fileCount).toBe(2);
  expect(existsSync(join(root, 'ran'))).toBe(false);

  await ensure();
  expect(git(workspace.path, 'show', 'HEAD:a.txt')).toBe('two');
});

test('discarding goes back to the last commit and keeps ignored files', async () => {
  const workspace = await createProject().ensure();
  const edits = {
    'a.txt': 'x',
    '.gitignore': '',
    'new/.gitignore': 'hidden',
    'new/hidden': 'x',
    'repo/x': 'x',
  };
  write(workspace.path, { ...edits, 'ignored/cache': 'kept' });
  git(workspace.path, 'init', '-q', 'repo');
  await discardChanges(workspace);
  expect(git(workspace.path, 'status', '--short', '--ignored')).toBe('!! ignored/');
  expect(read(workspace.path, 'ignored/cache')).toBe('kept');
});
