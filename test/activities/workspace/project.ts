import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createRedactor } from '../../../activities/secrets/redactor.ts';
import { commitAll } from '../../../activities/workspace/commit.ts';
import type { Workspace } from '../../../activities/workspace/workspace.ts';
import { createWorkspaces } from '../../../activities/workspace/workspaces.ts';

export const SECRET = 'planted/secret-0123456789';
export const author = { name: 'Pawl', email: 'pawl@example.com' };
export const signal = new AbortController().signal;
export const redactor = createRedactor([{ name: 'GITHUB_TOKEN', value: SECRET }]);

type Files = Record<string, string | Buffer>;

const folders: string[] = [];
afterEach(() => folders.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-test-')));
  folders.push(folder);
  return folder;
}

export function write(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export function read(folder: string, path: string) {
  return existsSync(join(folder, path)) ? readFileSync(join(folder, path), 'utf8') : null;
}

export async function until(condition: () => unknown) {
  while (!(await condition())) await sleep(10);
}

export function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Person', '-c', 'user.email=person@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function commit(workspace: Workspace, files: Files = {}, message = 'Work') {
  write(workspace.path, files);
  return commitAll(workspace, { message, author });
}

export function filesOf(workspace: Workspace) {
  return git(workspace.path, 'ls-tree', '-rz', '--name-only', 'HEAD').split('\0').filter(Boolean);
}

/** A remote repo, a person's clone of it, and Pawl's data folder. */
export function createProject(files: Files = {}) {
  const root = scratchFolder();
  const [remote, person, dataDir, home] = ['shop.git', 'person', 'data', 'home'].map((name) =>
    join(root, name),
  );
  git(root, 'init', '-q', '--bare', '--template=', '-b', 'main', remote);
  git(root, 'init', '-q', '--template=', '-b', 'main', person);
  mkdirSync(home);
  const env = { PATH: process.env.PATH, HOME: home };
  const source = { name: 'acme/shop', url: remote };
  const restart = () => createWorkspaces({ dataDir, redactor, env });
  const workspaces = restart();

  /** The person commits on top of `from`, and forces the result onto `branch`. */
  function personPushes(branch: string, changed: Files, from: string | null = branch) {
    if (from !== null) {
      git(person, 'fetch', '-q', remote, from);
      git(person, 'checkout', '-q', '--detach', 'FETCH_HEAD');
    }
    write(person, changed);
    git(person, 'add', '-A');
    git(person, 'commit', '-qm', 'By a person');
    git(person, 'push', '-qf', remote, `HEAD:refs/heads/${branch}`);
    return git(person, 'rev-parse', 'HEAD');
  }

  const first = personPushes('main', { 'a.txt': 'one\n', '.gitignore': 'ignored/\n', ...files }, null);
  const request = { id: 'ENG-1', source, baseBranch: 'main', branch: 'eng-1' };
  const ensure = (change = {}) => workspaces.ensure({ ...request, ...change }, signal);
  return {
    root,
    remote,
    dataDir,
    home,
    env,
    source,
    first,
    request,
    workspaces,
    restart,
    ensure,
    personPushes,
  };
}
