import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { MAX_FILE_BYTES } from '../../workflows/shared/workspace.ts';
import { isPermanent } from '../failures.ts';
import { endRecorded } from '../process/recorded-process.ts';
import { trace } from '../process/real-path.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { type Clone, cloneOf, REMOTE_BRANCHES } from './clone.ts';
import { hasItsChecksum } from './damage.ts';
import { removeFolder } from './folders.ts';
import { bytesOf, type Git, gitAt, splitNul, textOf } from './git.ts';
import { enter, type Level, type Submodule, submodulesOf } from './gitmodules.ts';
import { headOf } from './history.ts';
import { installedFiles } from './installed.ts';
import { isRoutine } from './junk.ts';
import { createSorter } from './left-out.ts';
import { lentObjects } from './lent.ts';
import { agentLfsConfig, withLfs } from './lfs.ts';
import type { RepoSource } from './remote.ts';
import { onDisk, statsOf } from './status.ts';
import { checkoutState, uninterrupted, type Workspace, type Worktree } from './workspace.ts';

/*
 * A submodule's files are checked out from a cached clone, with an index that Pawl keeps beside the workspace.
 * The `.git` in its folder is for the agent and for builds. Pawl never runs git on that one.
 */

const placedSchema = z.object({
  path: z.string(),
  /** The name of its clone. */
  repo: z.string(),
  /** Null while its files are being written. */
  commit: z.string().nullable(),
});
type Placed = z.infer<typeof placedSchema>;
const stateSchema = z.object({ version: z.literal(1), submodules: z.array(placedSchema) });

/** The files of one repo: the workspace itself, or a submodule at any depth. */
export interface Folder {
  path: string;
  git: Git;
  clone: Clone;
  stateDir: string;
}

/** Adds the content of a folder's LFS files, and says whether it wrote one. */
type Fill = (folder: Folder, source: RepoSource) => Promise<boolean>;

interface Job {
  tree: Worktree;
  fill: Fill;
  signal: AbortSignal;
}

export function folderOf({ workspace, git }: Worktree): Folder {
  return { path: workspace.path, git, clone: workspace.internal.clone, stateDir: checkoutState(workspace) };
}

export function hasSubmodules(workspace: Workspace): boolean {
  return existsSync(join(workspace.path, '.gitmodules')) || existsSync(stateFile(checkoutState(workspace)));
}

/** Those were all fetched. The `lfs` beside them is left out, since git-lfs stores there each edit that it reads. */
export function submoduleObjects(clonePath: string): string[] {
  const clones = join(clonePath, 'submodules', 'repos');
  return existsSync(clones) ? readdirSync(clones).map((name) => join(clones, name, 'objects')) : [];
}

/** Puts each submodule at the commit that HEAD names. In a checkout of one commit, edits in them are undone. */
export async function checkOutSubmodules(
  tree: Worktree,
  source: RepoSource,
  fill: Fill,
  signal: AbortSignal,
): Promise<void> {
  if (!hasSubmodules(tree.workspace)) return;
  const { baseBranch = tree.record.branches?.base } = source;
  const top = folderOf(tree);
  const head = await headOf(tree.git);
  async function trusted(afresh: boolean): Promise<string[]> {
    if (baseBranch === undefined) return [];
    if (afresh) await top.clone.fetch(source, signal);
    const base = REMOTE_BRANCHES + baseBranch;
    const asked = [
      ['rev-parse', '--quiet', '--verify', base],
      ['merge-base', base, head],
    ];
    const answers = await Promise.all(asked.map((args) => tree.git.attempt(args)));
    return answers.map(({ stdout }) => stdout.trim()).filter(Boolean);
  }
  const level = { home: source, source, clone: top.clone, prefix: '', trusted };
  const wanted = await submodulesOf(level, head, signal).catch(async (error: unknown) => {
    // The Builder needs its workspace to fix its own .gitmodules, so there the base's serves.
    const fork = isPermanent(error) && tree.record.branches !== null && (await trusted(false)).at(-1);
    if (!fork) throw error;
    return submodulesOf(level, fork, signal);
  });
  await placeAll({ tree, fill, signal }, top, level, wanted);
}

/** What was added, changed or deleted inside submodules, other than by `setup` or a tool. No commit can hold it. Paths are bytes. */
export async function submoduleEdits(tree: Worktree): Promise<string[]> {
  const { workspace } = tree;
  async function within(parent: Folder): Promise<string[]> {
    const edits = [];
    for (const placed of await placedIn(parent)) {
      const folder = inside(workspace, parent, placed, uninterrupted());
      if (placed.commit !== null && isFolder(parent, placed.path))
        edits.push(...(await editsOf(workspace, folder)), ...(await within(folder)));
    }
    return edits;
  }
  return within(folderOf(tree));
}

async function placeAll(job: Job, parent: Folder, level: Level, wanted: Submodule[]): Promise<void> {
  const { tree, signal } = job;
  for (const placed of await placedIn(parent)) {
    if (!wanted.some(({ path, source }) => path === placed.path && source.name === placed.repo))
      await takeOut(tree, parent, placed);
  }
  // Git makes an empty folder for each, so a missing one is an edit.
  for (const submodule of wanted.filter(({ path }) => isFolder(parent, path))) {
    const { path, source } = submodule;
    const folder = inside(tree.workspace, parent, { path, repo: source.name }, signal);
    const inner = await enter(level, submodule, folder.clone, signal);
    const placedAt = await place(job, parent, folder, submodule);
    // The index in its `.git` must know the files as they are now.
    if (await job.fill(folder, source)) await writeDotGit(tree, folder, placedAt, source);
    await placeAll(job, folder, inner, await submodulesOf(inner, placedAt, signal));
  }
}

/** Returns the commit that the files are at. They stay where they were if the move would overwrite an edit. */
async function place(
  { tree, signal }: Job,
  parent: Folder,
  folder: Folder,
  { path, commit, source }: Submodule,
): Promise<string> {
  const { workspace } = tree;
  const { git } = folder;
  const note = (at: string | null): Promise<void> =>
    record(parent, path, { path, repo: source.name, commit: at });
  const isEmpty = (await readdir(folder.path)).length === 0;
  const from = isEmpty
    ? null
    : ((await placedIn(parent)).find((placed) => placed.path === path)?.commit ?? null);
  if (from !== null) await restoreIndex(folder, from, source, signal);
  const unwanted = from !== null && tree.record.branches === null ? await editsOf(workspace, folder) : [];
  if (from === commit && unwanted.length === 0) return commit;

  await endRecorded(processFileOf(folder.stateDir));
  await note(null);
  if (from === null || unwanted.length > 0) {
    await clear(tree, folder, !isEmpty);
    await Promise.all([folder.path, folder.stateDir].map((made) => mkdir(made, { recursive: true })));
    await git.run(['read-tree', '--reset', '-u', commit]);
  } else {
    await git.attempt(['update-index', '-q', '--refresh']);
    const moved = await git.attempt(['read-tree', '-m', '-u', from, commit]);
    if (moved.exitCode !== 0) {
      if ((await editsOf(workspace, folder)).length > 0) return note(from).then(() => from);
      await git.run(['read-tree', '--reset', '-u', commit]);
    }
  }
  await writeDotGit(tree, folder, commit, source);
  await note(commit);
  return commit;
}

/** One that a power cut has damaged. The files stay as they are. */
async function restoreIndex(
  { git, clone, stateDir }: Folder,
  commit: string,
  source: RepoSource,
  signal: AbortSignal,
): Promise<void> {
  const index = join(stateDir, 'index');
  if (existsSync(index) && (await hasItsChecksum(index))) return;
  await removeFolder(index);
  await mkdir(stateDir, { recursive: true });
  await clone.fetchCommit(source, commit, signal);
  await git.run(['read-tree', commit]);
}

/** Git leaves the files of a submodule that is gone, and they would be committed as new ones. */
async function takeOut(tree: Worktree, parent: Folder, placed: Placed): Promise<void> {
  const folder = inside(tree.workspace, parent, placed, uninterrupted());
  if (isFolder(parent, placed.path))
    await clear(
      tree,
      folder,
      (await submoduleEdits(tree)).some((path) =>
        join(tree.workspace.path, textOf(path)).startsWith(`${folder.path}/`),
      ),
    );
  // The commit may have plain files there now, or another submodule.
  const input = await parent.git.run(['ls-files', '-z', '--', `:(literal)${placed.path}`]);
  if (input !== '' && !existsSync(folder.path))
    await parent.git.run(['checkout-index', '--index', '-z', '--stdin'], { input: bytesOf(input) });
  await record(parent, placed.path, null);
}

/** A branch's workspace loses no edit: a folder that may hold one is moved beside it. */
async function clear(
  { workspace, record: { branches } }: Worktree,
  folder: Folder,
  mayHoldEdits: boolean,
): Promise<void> {
  if (mayHoldEdits && branches !== null) await rename(folder.path, await mkdtemp(`${workspace.path}.kept-`));
  await Promise.all([removeFolder(folder.path), removeFolder(folder.stateDir)]);
}

async function editsOf(workspace: Workspace, { git, path }: Folder): Promise<string[]> {
  const prefix = Buffer.from(`${path.slice(workspace.path.length + 1)}/`).toString('latin1');
  const listed = splitNul(await git.run(['ls-files', '-z', '--modified', '--others', '--exclude-standard']));
  if (listed.length === 0) return [];
  // Each entry is a mode, an id and a stage, and after a tab the path.
  const entries = splitNul(await git.run(['ls-files', '-z', '--stage']));
  const indexed = new Map(
    entries.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ', 2)]),
  );
  const isInstalled = await installedFiles(workspace);
  const sort = createSorter(workspace, { tracked: [], deleted: [], keeps: [] });
  return listed.toSorted().flatMap((file) => {
    const [mode, blob] = indexed.get(file) ?? [];
    const edit = prefix + file;
    const isByTool = blob === undefined && isRoutine(sort(edit)?.reason ?? 'ignored');
    return isByTool || mode === '160000' || isInstalled(edit) || isAsStored(workspace, edit, blob)
      ? []
      : [edit];
  });
}

/** Git calls a file modified if `.gitattributes` would have it stored otherwise, even one that nobody has touched. */
function isAsStored(workspace: Workspace, path: string, blob: string | undefined): boolean {
  const stats = blob === undefined ? undefined : statsOf(workspace, path);
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return false;
  const bytes = readFileSync(onDisk(workspace, path));
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === blob;
}

/** Enough of a repo for `git submodule update` to find nothing to do, and for `git log` to work. */
async function writeDotGit(
  { workspace }: Worktree,
  { path, clone, stateDir }: Folder,
  commit: string,
  { url }: RepoSource,
): Promise<void> {
  const partial = join(stateDir, 'git');
  await removeFolder(partial);
  for (const folder of ['objects/info', 'refs']) await mkdir(join(partial, folder), { recursive: true });
  // The second leads git-lfs to its files.
  const borrowed = `${join(clone.path, 'objects')}\n${lentObjects(workspace)}\n`;
  await writeFile(join(partial, 'objects/info/alternates'), borrowed);
  await writeFile(
    join(partial, 'config'),
    `[remote "origin"]\n\turl = ${JSON.stringify(url)}\n${agentLfsConfig(clone.path)}`,
  );
  await writeFile(join(partial, 'HEAD'), `${commit}\n`);
  await copyFile(join(stateDir, 'index'), join(partial, 'index'));
  await removeFolder(join(path, '.git'));
  await rename(partial, join(path, '.git'));
}

function inside(
  workspace: Workspace,
  parent: Folder,
  { path, repo }: Pick<Placed, 'path' | 'repo'>,
  signal: AbortSignal,
): Folder {
  const { host, clone: top } = workspace.internal;
  // Inside the repo's own clone, so that only its agents can read them.
  const clone = cloneOf(host, join(top.path, 'submodules'), repo);
  const stateDir = join(parent.stateDir, 'submodules', fileNameFor(path));
  const workTree = join(parent.path, path);
  const git = gitAt(host, { gitDir: clone.path, workTree, processFile: processFileOf(stateDir), signal });
  return {
    path: workTree,
    clone,
    stateDir,
    git: withLfs(git, clone.path, { GIT_INDEX_FILE: join(stateDir, 'index') }),
  };
}

/** With no link on the way, which could lead out of the workspace. */
function isFolder(parent: Folder, path: string): boolean {
  const folder = join(parent.path, path);
  return (
    trace(folder).real === join(trace(parent.path).real, path) &&
    existsSync(folder) &&
    lstatSync(folder).isDirectory()
  );
}

async function placedIn({ stateDir }: Folder): Promise<Placed[]> {
  return (await readStored(stateFile(stateDir), stateSchema))?.submodules ?? [];
}

async function record(parent: Folder, path: string, placed: Placed | null): Promise<void> {
  const others = (await placedIn(parent)).filter((other) => other.path !== path);
  await writeStored(stateFile(parent.stateDir), {
    version: 1,
    submodules: placed ? [...others, placed] : others,
  });
}

function stateFile(stateDir: string): string {
  return join(stateDir, 'submodules.json');
}

function processFileOf(stateDir: string): string {
  return join(stateDir, 'git-process.json');
}
