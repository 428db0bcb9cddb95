import { symlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import type { HooksResult } from '../../workflows/shared/validation.ts';
import { permanent } from '../failures.ts';
import { removeFolder } from '../workspace/folders.ts';
import { type Git, splitNul, textOf } from '../workspace/git.ts';
import type { CommitDetails } from '../workspace/history.ts';
import { lend, lentObjects } from '../workspace/lent.ts';
import { withWorktree, type Workspace } from '../workspace/workspace.ts';
import { excerptOf } from './excerpt.ts';
import { type CommandList, NOTHING_RAN, type Ran, runCommands } from './run-commands.ts';
import { shellHome, type ShellHost } from './shell.ts';

const REASON_CHARS = 300;
const HOOK_FILE = /\/(pre-commit|commit-msg)$/;
const USUAL_FOLDER = /^\.?git-?hooks$|^\.hooks$/;

/** How shells, lint-staged, pre-commit and npx say that they lack a program. */
const LACKS_PROGRAM =
  /: (command )?not found$|^env: .*No such file|[[(]ENOENT[\])]|spawn \S+ ENOENT|^Executable `.*` not found|npx canceled|ENOTFOUND|EAI_AGAIN/m;

const PATH = 'PATH="$PWD/node_modules/.bin:$PWD/.venv/bin:$PATH"';

/**
 * Hooks stash and stage, so the checkout gets a repository of its own, which only borrows the objects. git-lfs finds
 * its own beside those, and is given no server to ask for more.
 */
const OWN_REPOSITORY = `set -e
git -C "$HOME" init --quiet --bare --template= --initial-branch="$PAWL_BRANCH" "$PAWL_GIT"
git config core.bare false
printf '%s\\n' "$PAWL_OBJECTS" >"$PAWL_GIT/objects/info/alternates"
git update-ref "refs/remotes/origin/$PAWL_BASE_BRANCH" "$PAWL_BASE"
git config user.name "$PAWL_AUTHOR"
git config user.email "$PAWL_EMAIL"
git config filter.lfs.process 'git-lfs filter-process'
git config lfs.url "file://$PAWL_GIT"
git config lfs.skipDownloadErrors true
git reset --quiet --hard "$PAWL_COMMIT"
git reset --quiet --soft "$PAWL_BASE"`;

const BACK_TO_BASE = `set -e
git config --unset core.hooksPath || :
git reset --quiet --hard "$PAWL_BASE"`;

const NO_HOOKS = `${PATH}
rm -rf "$PAWL_GIT/hooks"; mkdir "$PAWL_GIT/hooks"
hook() { printf '#!/bin/sh\\n%s\\n' "$2" >"$PAWL_GIT/hooks/$1"; chmod +x "$PAWL_GIT/hooks/$1"; }`;

/** What a hook does to files that the work did not touch is no fault of the work. */
const PRE_COMMIT = `${PATH}
git hook run --ignore-missing pre-commit
code=$?
git diff --name-only -z --no-renames "$PAWL_BASE" "$PAWL_COMMIT" |
  xargs -0 git --literal-pathspecs diff --ignore-submodules "$PAWL_COMMIT" -- >"$PAWL_GIT/reformatted"
[ -s "$PAWL_GIT/reformatted" ] || exit $code
echo 'Error: the hook changed these files. Make the same changes, or run the same formatter.'
cat "$PAWL_GIT/reformatted"
exit 1`;

const NOTHING_STAGED = `${PATH}
git hook run --ignore-missing pre-commit`;

const COMMIT_MSG = `${PATH}
printf '%s\\n' "$PAWL_MESSAGE" >"$PAWL_GIT/COMMIT_EDITMSG"
git hook run --ignore-missing commit-msg -- "$PAWL_GIT/COMMIT_EDITMSG"`;

const hookCommands = z.object({ 'pre-commit': z.string().optional(), 'commit-msg': z.string().optional() });
const manifestSchema = z.object({
  'simple-git-hooks': hookCommands.optional(),
  husky: z.object({ hooks: hookCommands }).optional(),
});

/** The commit that a person would make: all of the work, staged on its base. */
export interface HookTrial extends Pick<CommitDetails, 'message' | 'author'> {
  base: string;
  baseBranch: string;
  branch: string;
}

interface Manager {
  name: string;
  /** Shell commands after which git finds the hooks. */
  install: string;
}

/** Runs the repo's `pre-commit` and `commit-msg` hooks, confined as `validate` is. The checkout is spoiled afterwards. */
export async function runCommitHooks(
  host: ShellHost,
  workspace: Workspace,
  { commit, validate, hooks: trial }: { commit: string; validate: CommandList; hooks: HookTrial },
  signal: AbortSignal,
): Promise<Ran> {
  const managerAt = (at: string): Promise<Manager | null> =>
    withWorktree(workspace, signal, ({ git }) => managerOf(git, at));
  const manager = await managerAt(commit);
  if (manager === null) return NOTHING_RAN;
  const ofBase = await managerAt(trial.base);
  // After a force-push, the base can be a merge that Pawl made up, and that no ref leads to.
  await withWorktree(workspace, signal, ({ git }) => lend(workspace, git, [], [trial.base]));
  const gitDir = join(shellHome(workspace), 'hooks.git');
  const pointer = join(workspace.path, '.git');
  await removeFolder(pointer);
  // A link and not a file, since hooks name paths such as `.git/COMMIT_EDITMSG`.
  await symlink(gitDir, pointer);
  const env = {
    PAWL_GIT: gitDir,
    PAWL_OBJECTS: lentObjects(workspace),
    PAWL_COMMIT: commit,
    PAWL_BASE: trial.base,
    PAWL_BASE_BRANCH: trial.baseBranch,
    PAWL_BRANCH: trial.branch,
    PAWL_MESSAGE: trial.message,
    PAWL_AUTHOR: trial.author.name,
    PAWL_EMAIL: trial.author.email,
    // Some hooks do nothing in CI.
    CI: undefined,
    npm_config_fetch_retries: '0',
  };
  const run = (script: string, change: Partial<CommandList> = {}): Promise<Ran> =>
    runCommands(host, workspace, { ...validate, commands: [script], env, ...change }, signal);
  const ended = (unable: Ran | null): Ran => {
    const hooks: HooksResult = { manager: manager.name, notRun: unable && reasonIn(unable) };
    return { ...NOTHING_RAN, hooks };
  };

  // pre-commit downloads its hooks.
  const install = (first: string, hooks: Manager | null): Promise<Ran> =>
    run([first, NO_HOOKS, hooks?.install ?? ''].join('\n'), { network: true, services: [] });

  const installed = await install(OWN_REPOSITORY, manager);
  if (installed.failure) return ended(installed);
  const checked = await run(PRE_COMMIT);
  const message = await run(COMMIT_MSG, { services: [] });

  if (isRefusal(checked) || isRefusal(message)) {
    // The work may have changed the hooks too, so the base is tried with its own.
    const back = await install(BACK_TO_BASE, ofBase);
    if (back.failure) return ended(back);
    // A hook that fails with nothing staged cannot be satisfied by any work.
    if (isRefusal(checked) && (await run(NOTHING_STAGED)).failure === null)
      return refusal('pre-commit', checked);
    if (isRefusal(message)) {
      const onBase = await run(COMMIT_MSG, { services: [] });
      if (!isRefusal(onBase)) return refusal('commit-msg', message);
      throw permanent(
        `The repo's commit-msg hook refuses Pawl's commit message. Give \`repos.commitMessage\` a form that it takes, or set \`repos.commitHooks: false\`. It said:\n\n${onBase.failure?.excerpt}`,
      );
    }
  }
  return ended([checked, message].find(({ failure }) => failure !== null) ?? null);
}

function refusal(name: string, { failure, runs }: Ran): Ran {
  const command = `git hook run ${name}`;
  return {
    commands: [],
    failure: failure && { ...failure, command },
    runs: runs.map(({ output }) => ({ command, output })),
  };
}

function isRefusal({ failure, runs }: Ran): boolean {
  return failure?.outcome === 'failed' && !runs.some(({ output }) => LACKS_PROGRAM.test(output));
}

function reasonIn({ failure, runs }: Ran): string {
  if (failure?.outcome === 'timed_out') return 'timed out';
  const output = runs.at(-1)?.output ?? '';
  const line = output.split('\n').find((one) => LACKS_PROGRAM.test(one));
  return excerptOf(line ?? output, REASON_CHARS).replaceAll(/\s+/g, ' ') || 'failed with no output';
}

/** Git has one folder of hooks, so the first found counts. It is often the one that calls the others. */
async function managerOf(git: Git, commit: string): Promise<Manager | null> {
  const files = splitNul(textOf(await git.run(['ls-tree', '-r', '-z', '--name-only', commit])));
  const read = async (path: string): Promise<string> =>
    files.includes(path) ? textOf(await git.run(['cat-file', 'blob', `${commit}:${path}`])) : '';
  const hookFiles = files.filter((path) => HOOK_FILE.test(path));
  const folders = hookFiles.map((path) => posix.dirname(path)).toSorted((a, b) => a.length - b.length);

  const husky = folders.find((folder) => /^([^/]+\/)?\.husky$/.test(folder));
  if (husky !== undefined) {
    const own = hookFiles.filter((path) => posix.dirname(path) === husky);
    // Hooks from before husky 9 begin by reading this file, which its install writes.
    const start = `mkdir -p ${quoted(`${husky}/_`)}; : >${quoted(`${husky}/_/husky.sh`)}`;
    const hooks = own.map((path) =>
      hook(posix.basename(path), `[ ! -f ${quoted(path)} ] || sh -e ${quoted(path)} "$@"`),
    );
    return { name: 'husky', install: [start, ...hooks].join('\n') };
  }

  const folder = folders.length === 0 ? undefined : await hooksPathAmong(folders, git, commit);
  if (folder !== undefined) return { name: folder, install: `git config core.hooksPath ${quoted(folder)}` };

  if (files.some((path) => /^(\.|\.config\/)?lefthook\.(ya?ml|toml|jsonc?)$/.test(path)))
    return { name: 'lefthook', install: 'lefthook install' };

  const config = await read('.pre-commit-config.yaml');
  if (config !== '') {
    // Hooks that name no stage would check the message as if it were a file of the repo.
    const types = config.includes('commit-msg') ? ' -t pre-commit -t commit-msg' : '';
    const program = '"$(command -v pre-commit || command -v prek || echo pre-commit)"';
    return { name: 'pre-commit', install: `${program} install --install-hooks${types}` };
  }
  return managerIn(await read('package.json'));
}

/** The setting is no part of a repo, but a script or a guide in it says what to set. */
async function hooksPathAmong(folders: string[], git: Git, commit: string): Promise<string | undefined> {
  const { stdout } = await git.ask(['grep', '-hIiF', 'core.hooksPath', commit]);
  const named = textOf(stdout).match(/(?<=core\.hooksPath[\s=\\"']+(\.\/)?)\.?\w[\w./-]*/gi) ?? [];
  return (
    folders.find((folder) => named.some((name) => name.replace(/[/.]+$/, '') === folder)) ??
    folders.find((folder) => USUAL_FOLDER.test(folder))
  );
}

function managerIn(manifest: string): Manager | null {
  let found;
  try {
    found = manifestSchema.parse(JSON.parse(manifest.trim()));
  } catch {
    return null;
  }
  const hooks = Object.entries(found.husky?.hooks ?? found['simple-git-hooks'] ?? {});
  if (hooks.length === 0) return null;
  const install = hooks.map(([name, command]) => hook(name, `export HUSKY_GIT_PARAMS="$*"\n${command}`));
  return { name: found.husky ? 'husky' : 'simple-git-hooks', install: install.join('\n') };
}

function hook(name: string, script: string): string {
  return `hook ${name} ${quoted(script)}`;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
