import { existsSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { bytesIn } from '../../config/text-file.ts';
import { type Clone, REMOTE_BRANCHES } from './clone.ts';
import { isDamage } from './damage.ts';
import { removeFolder, restoreFile } from './folders.ts';
import { type Git, textOf } from './git.ts';
import { isLentWhole, lend, lentDir, lentObjects } from './lent.ts';
import { agentLfsConfig } from './lfs.ts';
import { formatRefs, headIn, isCommitId, logOf, parseRefs, textIn } from './ref-files.ts';

/*
 * The workspace's `.git` leads to a repository of its own, so that no stash, branch, tag, config or hook reaches
 * another issue. It borrows the objects that it is lent, and shows Pawl's HEAD and index. Pawl never runs git in it.
 */

const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = false
`;
const AUTOSTASHES = ['MERGE_AUTOSTASH', 'rebase-merge/autostash', 'rebase-apply/autostash'];
/** What a git that was killed, or stopped at a conflict, leaves. */
const UNFINISHED = [
  'index.lock',
  'HEAD.lock',
  'MERGE_HEAD',
  'MERGE_AUTOSTASH',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'rebase-merge',
  'rebase-apply',
  'sequencer',
];

interface Place {
  path: string;
  stateDir: string;
  internal: { clone: Pick<Clone, 'path' | 'url' | 'exclusively'>; name: string; gitDir: string };
}

export function agentGitDir({ stateDir }: Pick<Place, 'stateDir'>): string {
  return join(stateDir, 'git');
}

/** Where the clone has the workspace's work that was put aside. */
export function keptRefs({ internal }: Place): string {
  return `refs/pawl/kept/${internal.name}/`;
}

export async function keepCommit(place: Place, git: Git, commit: string): Promise<void> {
  await git.run(['update-ref', keptRefs(place) + commit, commit]);
}

/** The commit that Pawl's git and the agent's last agreed on. */
export async function lastShown({ stateDir }: Place): Promise<string | null> {
  const shown = await textIn(stateDir, 'shown-head');
  return isCommitId(shown) ? shown : null;
}

/** Where an agent has committed, merged or reset, Pawl goes on from its commit, since the files are of that one. */
export async function followAgent(place: Place, git: Git, head: string): Promise<void> {
  const [shown, theirs] = await Promise.all([lastShown(place), headIn(agentGitDir(place))]);
  if (shown === null || theirs === null || theirs === shown || theirs === head) return;
  // If its objects are damaged, the files on disk still have its edits.
  if (!(await copyCommit(place, git, theirs))) return;
  if ((await git.run(['rev-list', '-1', head, '--not', theirs, '--remotes=origin', '--'])) !== '')
    await keepCommit(place, git, head);
  await git.run(['update-ref', 'HEAD', theirs, head]);
  await restoreFile(join(place.stateDir, 'shown-head'), theirs);
}

/** Makes the agent's git show what Pawl's does. The remote's branches and tags are read again if HEAD has moved. */
export async function showToAgent(place: Place, git: Git, { hasFetched = false } = {}): Promise<void> {
  const { clone, gitDir, name } = place.internal;
  const folder = agentGitDir(place);
  const [head, shown, config, shallow] = await Promise.all([
    headIn(gitDir, clone.path),
    lastShown(place),
    textIn(folder, 'config'),
    textIn(clone.path, 'shallow'),
  ]);
  if (head === null || !existsSync(place.path)) return;
  const isNew = !/repositoryformatversion = \d\n[^\0]*\n$/.test(config);
  if (head !== shown) {
    await keepCommits(place, git, await Promise.all(AUTOSTASHES.map((file) => textIn(folder, file))));
    await Promise.all(UNFINISHED.map((file) => removeFolder(join(folder, file))));
  }
  if (hasFetched || isNew || head !== shown || !(await isLentWhole(place))) await copyRefs(place, git, head);
  await Promise.all([
    put(join(folder, 'objects/info/alternates'), `${lentObjects(place)}\n`),
    put(join(folder, 'refs/heads', name), `${head}\n`),
    shallow !== '' && put(join(folder, 'shallow'), shallow),
    put(
      join(folder, 'config'),
      withOrigin(isNew ? CONFIG + agentLfsConfig(clone.path) : config, clone.url()),
    ),
    copyIndex(join(gitDir, 'index'), join(folder, 'index')),
    pointTo(folder, join(place.path, '.git')),
  ]);
  await put(join(folder, 'HEAD'), `ref: refs/heads/${name}\n`);
  await restoreFile(join(place.stateDir, 'shown-head'), head);
}

/** Before the repository goes: its stashes, and the branches that an agent made, are kept in the clone. */
export async function keepAgentsWork(place: Place, git: Git): Promise<void> {
  const folder = agentGitDir(place);
  const loose = await readdir(join(folder, 'refs/heads'), { recursive: true }).catch(() => []);
  const branches = parseRefs(await textIn(folder, 'packed-refs'));
  for (const name of loose) branches.set(`refs/heads/${name}`, await textIn(folder, `refs/heads/${name}`));
  const shown = await lastShown(place);
  await keepCommits(place, git, [
    ...(await logOf(folder, 'refs/stash')).map(({ to }) => to),
    ...[...branches].flatMap(([name, id]) =>
      name.startsWith('refs/heads/') && id.trim() !== shown ? id : [],
    ),
  ]);
}

export async function removeAgentGit(place: Place): Promise<void> {
  await rm(join(place.stateDir, 'shown-head'), { force: true });
  await Promise.all([agentGitDir(place), lentDir(place)].map(removeFolder));
}

/** Tools ask where a clone is from, as link checkers do. Only Pawl pushes, and a local source needs no token for that. */
function withOrigin(config: string, url: string | null): string {
  if (url === null || config.includes('[remote "origin"]')) return config;
  const settings = [
    `url = ${JSON.stringify(url)}`,
    'pushurl = /dev/null',
    `fetch = +refs/heads/*:${REMOTE_BRANCHES}*`,
  ];
  return `${config}[remote "origin"]\n${settings.map((line) => `\t${line}\n`).join('')}`;
}

async function keepCommits(place: Place, git: Git, texts: string[]): Promise<void> {
  for (const commit of new Set(texts.map((text) => text.trim()).filter(isCommitId)))
    if (await copyCommit(place, git, commit)) await keepCommit(place, git, commit);
}

/** Whether the clone has the agent's commit now. */
async function copyCommit(place: Place, git: Git, commit: string): Promise<boolean> {
  const { path } = place.internal.clone;
  // Without the quotes, a colon would divide the path.
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(agentGitDir(place), 'objects')) };
  try {
    const objects = [
      '--objects',
      '--no-object-names',
      `${commit}^{commit}`,
      '--not',
      '--remotes=origin',
      '--',
    ];
    const listed = await git.attempt(['rev-list', ...objects], { env });
    if (listed.exitCode !== 0 || listed.stdout === '') return listed.exitCode === 0;
    await git.run(['pack-objects', '--quiet', join(path, 'objects/pack/pack')], {
      env,
      input: listed.stdout,
    });
    return true;
  } catch (error) {
    if (isDamage(error) && error.message.includes(agentGitDir(place))) return false;
    throw error;
  }
}

/** With their objects. The agent's own refs stay, also those that its `git gc` has packed. */
async function copyRefs(place: Place, git: Git, head: string): Promise<void> {
  const folder = agentGitDir(place);
  const wanted = [REMOTE_BRANCHES, 'refs/tags/', keptRefs(place)];
  const listed = await git.ask(['for-each-ref', '--format=%(objectname) %(refname)', ...wanted]);
  const own = [...parseRefs(await textIn(folder, 'packed-refs'))].filter(
    ([name]) => !name.startsWith(REMOTE_BRANCHES),
  );
  const refs = [...parseRefs(textOf(listed.stdout))];
  const tips = (areKept: boolean): string[] =>
    refs.filter(([name]) => name.startsWith(keptRefs(place)) === areKept).map(([, id]) => id);
  await lend(place, git, tips(false), [head, ...tips(true)]);
  await put(join(folder, 'packed-refs'), formatRefs(new Map([...own, ...refs])));
}

/** It is written in place, since a temporary file beside it would pass for an edit. */
async function pointTo(folder: string, gitFile: string): Promise<void> {
  const content = `gitdir: ${folder}\n`;
  if ((await bytesIn(gitFile))?.toString() === content) return;
  await removeFolder(gitFile);
  await writeFile(gitFile, content, { flag: 'wx' });
}

/** With its time, by which git knows the files that may have changed in the very moment that it was written. */
async function copyIndex(from: string, to: string): Promise<void> {
  const index = await bytesIn(from);
  if (index === null) return;
  const { mtime } = statSync(from);
  if (await put(to, index)) await utimes(to, mtime, mtime);
}

/** Whether it had to write. Nothing here is flushed to disk, since each use puts it right again. */
async function put(path: string, content: string | Buffer): Promise<boolean> {
  if ((await bytesIn(path))?.equals(Buffer.from(content))) return false;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await rm(`${path}.lock`, { force: true });
  await writeFile(`${path}.lock`, content, { flag: 'wx' });
  await rename(`${path}.lock`, path);
  return true;
}
