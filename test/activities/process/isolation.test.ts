import { chmodSync, mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createIsolation } from '../../../activities/process/isolation.ts';
import { runProcess } from '../../../activities/process/run-process.ts';
import { InputError } from '../../../config/input-error.ts';
import { read, scratchFolder, signal, write } from '../workspace/project.ts';
import { describeIsolated } from './bubblewrap.ts';

async function confined(script, { root, env, hidden, readable = [] as string[], onceRunning = () => {} }) {
  const isolation = await createIsolation({ mode: 'required', hidden, env });
  const work = join(root, 'work');
  mkdirSync(work, { recursive: true });
  let output = '';
  await runProcess({
    argv: isolation.confine(['sh', '-c', script], work, { writable: [work], readable, network: false }),
    cwd: work,
    env,
    signal,
    timeoutMs: 60_000,
    onOutput(stream, text) {
      if (output === '') onceRunning();
      if (stream === 'stdout') output += text;
    },
  });
  return output.trim().split('\n');
}

test('without a working bubblewrap, `required` refuses and `auto` warns', async () => {
  const env = { PATH: scratchFolder() };
  await expect(createIsolation({ mode: 'required', hidden: [], env })).rejects.toThrow(InputError);
  write(env.PATH, { bwrap: '#!/bin/sh\nexit 1' });
  chmodSync(join(env.PATH, 'bwrap'), 0o755);
  expect(await createIsolation({ mode: 'auto', hidden: [], env })).toMatchObject({
    kind: 'none',
    warning: expect.stringMatching(/WITHOUT isolation.*bubblewrap/),
  });
  expect(await createIsolation({ mode: 'off', hidden: [], env })).toMatchObject({
    kind: 'none',
    warning: null,
  });
});

describeIsolated('under bubblewrap', () => {
  test('tools in the home run, and the keys beside them stay hidden', async () => {
    const root = scratchFolder();
    const home = join(root, 'home');
    const tools = {
      '.cargo/bin/one': 'echo cargo',
      '.nvm/versions/node/v1/bin/two': 'cat "$HOME/.nvm/versions/node/v1/share/name"',
      '.local/share/pipx/x/bin/three': 'echo pipx',
      'bin/four': 'echo own',
    };
    for (const [path, script] of Object.entries(tools)) {
      write(home, { [path]: `#!/bin/sh\n${script}` });
      chmodSync(join(home, path), 0o755);
    }
    const keys = ['.ssh/id', '.cargo/credentials.toml', '.local/share/keyring', 'bin/.env', 'bin/data/db'];
    write(home, Object.fromEntries(keys.map((path) => [path, 'key\n'])));
    write(home, { '.nvm/versions/node/v1/share/name': 'nvm\n', '.nvm/versions/node/v1/include/node/x': '' });
    symlinkSync('versions/node/v1', join(home, '.nvm/current'));
    mkdirSync(join(home, '.local/bin'));
    symlinkSync('../share/pipx/x/bin/three', join(home, '.local/bin/three'));
    const folders = ['.cargo/bin', '.nvm/current/bin', '.local/bin', 'bin', 'bin/data'];
    const env = {
      HOME: home,
      PATH: [...folders.map((path) => join(home, path)), process.env.PATH].join(':'),
    };

    const hidden = [join(home, 'bin/.env'), join(home, 'bin/data')];
    const script = `one; two; three; four; cd; cat ${keys.join(' ')}; touch x && echo wrote`;
    expect(await confined(script, { root, env, hidden })).toEqual(['cargo', 'nvm', 'pipx', 'own']);
  });

  test('a hidden file stays hidden behind a symlink, and when it is written during the run', async () => {
    const root = scratchFolder();
    const project = join(root, 'project');
    write(project, { 'real.env': 'key\n', 'saved.env': 'key\n', 'open.txt': 'open\n' });
    symlinkSync('real.env', join(project, '.env'));
    const output = await confined(`echo; until [ -e go ]; do sleep 0.02; done; cd ../project; cat .env *`, {
      root,
      env: { PATH: process.env.PATH },
      hidden: ['.env', 'later.env', 'saved.env'].map((name) => join(project, name)),
      readable: [project],
      onceRunning() {
        write(project, { 'later.env': 'key\n', draft: 'key\n' });
        renameSync(join(project, 'draft'), join(project, 'saved.env'));
        write(root, { 'work/go': '' });
      },
    });
    expect(output).toEqual(['open']);
  });

  test("/tmp and the list of processes are the command's own", async () => {
    const root = scratchFolder();
    const script = `mkdir -p ${root}; echo own > ${root}/file; cat ${root}/file; grep -l jes[t] /proc/*/cmdline; echo $$`;
    expect(await confined(script, { root, env: { PATH: process.env.PATH }, hidden: [] })).toEqual([
      'own',
      '2',
    ]);
    expect(read(root, 'file')).toBeNull();
  });
});
