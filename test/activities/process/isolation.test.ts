import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, realpathSync, renameSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createIsolation } from '../../../activities/process/isolation.ts';
import { runProcess } from '../../../activities/process/run-process.ts';
import { seatbelt } from '../../../activities/process/seatbelt.ts';
import { commandPaths } from '../../../activities/process/toolchain.ts';
import { InputError } from '../../../config/input-error.ts';
import { read, scratchFolder, signal, write } from '../workspace/project.ts';
import { describeIsolated } from './bubblewrap.ts';

async function confined(
  script,
  { root, env, hidden, readable = [] as string[], mounts = [] as string[], onceRunning = () => {} },
) {
  const isolation = await createIsolation({ mode: 'required', hidden, env, mounts: () => mounts });
  const work = join(root, 'work');
  mkdirSync(work, { recursive: true });
  let output = '';
  await runProcess({
    argv: isolation.confine(['sh', '-c', script], work, { writable: [work], readable }),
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

const linuxTest = process.platform === 'linux' ? test : test.skip;

linuxTest.each([
  ['is missing', null, /apt install bubblewrap.*isolation: off/],
  [
    'may not make namespaces',
    'echo "uid map: Permission denied" >&2; exit 1',
    /uid map.*AppArmor.*container.*isolation: off/,
  ],
  ['runs nothing', 'exit 0', /does not work here/],
  [
    'confines nothing',
    'until [ "$2" = -e ]; do shift; done; exec "$@"',
    /reach a port on the machine's loopback, and a unix socket, and a file/,
  ],
])('`auto` refuses a bubblewrap that %s, and `off` needs none', async (_fault, script, message) => {
  const env = { PATH: scratchFolder() };
  if (script !== null) {
    write(env.PATH, { bwrap: `#!/bin/sh\n${script}` });
    chmodSync(join(env.PATH, 'bwrap'), 0o755);
  }
  const refusal = await createIsolation({ mode: 'auto', hidden: [], env }).catch((error) => error);
  expect(refusal).toBeInstanceOf(InputError);
  expect(refusal.message).toMatch(message);
  expect((await createIsolation({ mode: 'off', hidden: [], env })).kind).toBe('none');
});

test("Seatbelt's profile opens the confinement's own paths and ports, and the command line keeps its words", async () => {
  const root = realpathSync(scratchFolder());
  const [work, data] = [join(root, "data/it's"), join(root, 'data')];
  const isolation = await seatbelt({ privateFolders: [root], shown: () => ['/usr', root], hidden: [data] });
  const ports = [1111, 2222, 3333].map((port) => ({ port, socket: null }));
  const argv = ['printf', '%s|', 'a b', '$HOME', "'"];
  const [shell, ...words] = isolation.confine(argv, work, { writable: [work], readable: [], ports });

  // Only macOS has the real one. This prints the profile, and runs the rest.
  write(root, { 'sandbox-exec': '#!/bin/sh\nprintf %s "$2" >&2; shift 2; exec "$@"' });
  chmodSync(join(root, 'sandbox-exec'), 0o755);
  const args = words.map((word) => word.replace('/usr/bin/sandbox-exec', join(root, 'sandbox-exec')));
  const { stdout, stderr: profile } = spawnSync(shell!, args, {
    env: { PATH: '/usr/bin:/bin' },
    encoding: 'utf8',
  });
  expect(stdout).toBe("a b|$HOME|'|");
  expect(profile.match(/(?<=network-outbound \(remote ip ")[^"]+/g)).toEqual(
    ports.map(({ port }) => `localhost:${port}`),
  );
  expect(profile).toMatch(/\(deny file-read\*\s+\(subpath "\/"\)/);
  expect(profile.split('; File write')[0]!.split('(deny file-read*').at(-1)).toContain(
    `(allow file-read* (subpath "${work}"))`,
  );
  expect(profile).not.toContain(`(subpath "${root}")`);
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
      'miniconda/condabin/five': 'cat "$HOME/miniconda/conda-meta/name"',
      '.sdkman/candidates/ant/1/bin/six': 'cat "$HOME/.sdkman/candidates/ant/1/etc/name"',
      '.pyenv/shims/seven': 'cat "$HOME/.pyenv/versions/3/name"',
    };
    for (const [path, script] of Object.entries(tools)) {
      write(home, { [path]: `#!/bin/sh\n${script}` });
      chmodSync(join(home, path), 0o755);
    }
    const keys = ['.ssh/id', '.cargo/credentials.toml', '.local/share/keyring', 'bin/.env', 'bin/data/db'];
    write(home, Object.fromEntries(keys.map((path) => [path, 'key\n'])));
    write(home, { '.nvm/versions/node/v1/share/name': 'nvm\n', '.nvm/versions/node/v1/include/node/x': '' });
    write(home, {
      'miniconda/conda-meta/name': 'conda\n',
      '.sdkman/candidates/ant/1/etc/name': 'sdkman\n',
      '.pyenv/versions/3/name': 'pyenv\n',
    });
    symlinkSync('versions/node/v1', join(home, '.nvm/current'));
    mkdirSync(join(home, '.local/bin'));
    symlinkSync('../share/pipx/x/bin/three', join(home, '.local/bin/three'));
    const folders = [
      '.cargo/bin',
      '.nvm/current/bin',
      '.local/bin',
      'bin',
      'bin/data',
      'miniconda/condabin',
      '.sdkman/candidates/ant/1/bin',
      '.pyenv/shims',
    ];
    const env = {
      HOME: home,
      PATH: [...folders.map((path) => join(home, path)), process.env.PATH].join(':'),
    };

    const hidden = [join(home, 'bin/.env'), join(home, 'bin/data')];
    const script = `one; two; three; four; five; six; seven; cd; cat ${keys.join(' ')}; touch x`;
    expect(await confined(script, { root, env, hidden })).toEqual([
      'cargo',
      'nvm',
      'pipx',
      'own',
      'conda',
      'sdkman',
      'pyenv',
    ]);
    expect(read(home, 'x')).toBeNull();
  });

  test('what only looks like an installation is not shown whole, and what a tool leans on is there', async () => {
    const root = scratchFolder();
    const home = join(root, 'shown/home');
    const tools = {
      '.local/bin/one': 'cat ~/.local/lib/name',
      'python/bin/python3': 'cat ~/python/lib/name',
      'venv/bin/two': 'exec ~/venv/bin/python',
      'global/node_modules/tool/bin/three': 'cat ~/global/node_modules/dependency/name',
    };
    for (const [path, script] of Object.entries(tools)) {
      write(home, { [path]: `#!/bin/sh\n${script}` });
      chmodSync(join(home, path), 0o755);
    }
    const keys = [
      ['.local/share/keyring', '.local/own', 'app/key', 'maven/conf/settings.xml'],
      ['config/.env.local', 'config/pawl.2026-01-01.private-key.pem'],
    ].flat();
    write(home, Object.fromEntries(keys.map((path) => [path, '<password>\n'])));
    const marks = [
      '.local/include/node/x',
      'venv/pyvenv.cfg',
      'app/bin/x',
      'app/lib/modules/x',
      'maven/bin/m2.conf',
    ];
    write(home, Object.fromEntries(marks.map((path) => [path, ''])));
    write(home, {
      '.local/lib/name': 'node\n',
      'python/lib/name': 'uv\n',
      'global/node_modules/dependency/name': 'yarn\n',
      'config/.env.example': 'example\n',
    });
    symlinkSync(join(home, 'python/bin/python3'), join(home, 'venv/bin/python'));
    for (const path of Object.keys(tools).slice(2))
      symlinkSync(join(home, path), join(home, '.local/bin', basename(path)));
    const folders = ['.local/bin', 'app/bin', 'maven/bin', 'config'].map((path) => join(home, path));
    const env = { HOME: home, PATH: [...folders, process.env.PATH].join(':') };

    const where = { root, env, hidden: [join(home, 'config/.env')], mounts: [join(root, 'shown')] };
    const script = `one; two; three; cd; cat config/.env.example ${keys.join(' ')}`;
    expect(await confined(script, where)).toEqual(['node', 'uv', 'yarn', 'example']);
  });

  test("a command's code comes with its neighbours and its virtualenv, and its other files come alone", async () => {
    const root = scratchFolder();
    const there = ['agent/main.py', 'agent/part.py', 'venv/pyvenv.cfg', 'logins/a.toml', 'logins/b.toml'];
    write(
      root,
      Object.fromEntries([...there, 'logins/key', 'venv/bin/x'].map((path) => [path, `${path}\n`])),
    );
    symlinkSync('/bin/sh', join(root, 'venv/bin/python'));
    const command = [
      '@/venv/bin/python',
      '@/agent/main.py',
      '@/logins/a.toml',
      '--with=@/logins/b.toml',
      '@/no.log',
    ];
    const readable = commandPaths(
      command.map((word) => word.replace('@', root)),
      () => false,
    );
    const where = { root, env: { PATH: process.env.PATH }, hidden: [], readable };
    expect(await confined(`cd ..; cat ${there.join(' ')} logins/key`, where)).toEqual(there);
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

  test('of the rest of the disk, only `agent.mounts` and the harmless part of /etc are there', async () => {
    const root = scratchFolder();
    write(root, { 'data/set': 'mounted\n' });
    const absent = ['/etc/shadow', '/etc/ssh', '/etc/ssl/private', '/var/log', '/srv', '/run/lock'];
    const script = `cat ../data/set; for path in /etc/passwd ${absent.join(' ')}; do [ -e $path ] && echo $path; done; touch /x ../data/x; ls /x ../data/x`;
    const where = { root, env: { PATH: process.env.PATH }, hidden: [], mounts: [join(root, 'data')] };
    expect(await confined(script, where)).toEqual(['mounted', '/etc/passwd']);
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
