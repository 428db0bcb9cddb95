import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, readdir, readFile, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { isWithin, trace } from '../process/real-path.ts';
import { namesIn } from '../storage/names-in.ts';
import { fileNameFor, sha256 } from '../storage/stable-id.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { removeFolder, removeLargeFolder } from '../workspace/folders.ts';
import { splitNul, textOf } from '../workspace/git.ts';
import { withWorktree, type Workspace } from '../workspace/workspace.ts';
import type { Background } from './background.ts';
import { npmsFolders, removeGenerated, scriptedPackages } from './node-modules.ts';

/*
 * A kept install is what `setup` downloaded: the dependency folders of a checkout, and its HOME. It is put into
 * the next checkout before `setup` runs there in full, so that nothing which is built from the source is ever reused.
 * The copy takes seconds, so a spare one is made ahead, which the checkout gets by a rename.
 */

const KEPT_FOR_EACH_REPO = 5;
const UNUSED_MS = 7 * 24 * 60 * 60_000;
const COPIERS = 4;
const PARTIAL = 'partial-';

const DEPENDENCY_FOLDER = /(^|\/)(vendor\/bundle|\.yarn\/cache|\.pnpm-store)$/;
/** Of a virtualenv, and of the `vendor` of Composer and of Bundler. */
const DEPENDENCY_MARKS = ['pyvenv.cfg', 'composer/installed.json', 'bundle/ruby'];
/** npm's own cache would double the copy, and is not read when `node_modules` is there. */
const NOT_OF_HOME = ['tmp', '.npm'];

const placeSchema = z.object({ tree: z.string(), home: z.string() });
type Place = z.infer<typeof placeSchema>;

const entrySchema = z.object({
  version: z.literal(1),
  /** Tells it from an install that had its name before. */
  id: z.string(),
  madeIn: placeSchema,
  /** Each starts with `tree/` or `home/`. */
  paths: z.array(z.string()),
  /** The text files among them that name the place where they were made, as a virtualenv's scripts do. */
  placed: z.array(z.string()),
  scripted: z.array(z.string()),
});
type Entry = z.infer<typeof entrySchema>;

export interface InstallName {
  repo: string;
  /** Stands for all that the install depends on. */
  inputs: string;
  /** The issue or run. Its code ran in `setup`, so nobody else gets what it kept. Null for the base branch. */
  owner: string | null;
}

export interface Restored {
  paths: string[];
  /** npm's packages whose install scripts must run again. */
  scripted: string[];
}

export interface Installs {
  /** Null if nothing fits, or if something is installed there already. */
  restore(name: InstallName, place: Place, signal: AbortSignal): Promise<Restored | null>;
  /** Begins the copy for the next `restore`, in the background. */
  prepareSpare(name: InstallName): void;
  forget(name: InstallName): Promise<void>;
  keep(name: InstallName, workspace: Workspace, home: string, signal: AbortSignal): Promise<void>;
}

export function openInstalls(dataDir: string, background: Background): Installs {
  const folderOf = ({ repo, inputs, owner }: InstallName): string =>
    join(dataDir, 'installs', fileNameFor(repo), sha256(JSON.stringify([inputs, owner])).slice(0, 24));

  const find = (name: InstallName): string | undefined =>
    [name, { ...name, owner: null }].map(folderOf).find((one) => existsSync(one));

  return {
    async restore(name, place, signal) {
      const folder = find(name);
      if (folder === undefined) return null;
      await background.claim(folder);
      const spare = await mkdtemp(join(dirname(folder), PARTIAL));
      const made: string[] = [];
      try {
        const entry = await readEntry(folder);
        if (!entry.paths.every((path) => isFree(place, path))) return null;
        await utimes(folder, new Date(), new Date());
        // There may be none, or another run may have been quicker.
        await rename(spareOf(folder, entry), spare).catch(() => {});
        for (const path of entry.paths) {
          const to = locate(place, path);
          made.push(to);
          await mkdir(dirname(to), { recursive: true, mode: 0o700 });
          await rename(join(spare, path), to).catch(() => copy(join(folder, path), to, signal));
        }
        for (const path of entry.placed) await relocate(locate(place, path), entry.madeIn, place);
        // One that was removed meanwhile may have come over in part.
        await stat(folder);
        return { paths: made, scripted: entry.scripted };
      } catch {
        for (const path of made) await removeFolder(path);
        signal.throwIfAborted();
        await discard(folder);
        return null;
      } finally {
        await removeFolder(spare);
      }
    },

    prepareSpare(name) {
      const folder = find(name);
      if (folder !== undefined) background.prepare(folder, (signal) => makeSpare(folder, signal));
    },

    forget: (name) => discard(folderOf(name)),

    async keep(name, workspace, home, signal) {
      const madeIn = { tree: workspace.path, home };
      const untracked = await untrackedFolders(workspace, signal);
      const modules = npmsFolders(workspace.path, untracked);
      const paths = [
        ...[...modules, ...untracked.filter((path) => holdsDependencies(workspace, path))].map((path) =>
          join('tree', path),
        ),
        ...(await namesIn(home)).filter((one) => !NOT_OF_HOME.includes(one)).map((one) => join('home', one)),
      ];
      if (paths.length === 0) return;
      const folder = folderOf(name);
      await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
      const partial = await mkdtemp(join(dirname(folder), PARTIAL));
      try {
        for (const path of paths) await copy(locate(madeIn, path), join(partial, path), signal);
        const copies = modules.map((path) => join(partial, 'tree', path));
        await Promise.all(copies.map(removeGenerated));
        const scripted = (await Promise.all(copies.map(scriptedPackages))).flat();
        const placed = await filesThatName(madeIn, partial, signal);
        const entry = { version: 1, id: randomUUID(), madeIn, paths, placed, scripted };
        await writeStored(join(partial, 'install.json'), entry);
        await discard(folder);
        await rename(partial, folder);
      } catch {
        // As on a full disk. The next run then installs from nothing.
        await removeFolder(partial);
        signal.throwIfAborted();
      }
      await trim(dirname(folder));
    },
  };
}

async function readEntry(folder: string): Promise<Entry> {
  return entrySchema.parse(await readStored(join(folder, 'install.json'), entrySchema));
}

function spareOf(folder: string, { id }: Entry): string {
  return join(folder, `spare-${id}`);
}

async function makeSpare(folder: string, signal: AbortSignal): Promise<void> {
  const entry = await readEntry(folder);
  if (existsSync(spareOf(folder, entry))) return;
  const partial = await mkdtemp(join(dirname(folder), PARTIAL));
  try {
    for (const path of entry.paths) await copy(join(folder, path), join(partial, path), signal);
    await rename(partial, spareOf(folder, entry));
  } finally {
    await removeLargeFolder(partial);
  }
}

/** Removes the installs that no run has used for a week. */
export async function removeOldInstalls(dataDir: string): Promise<void> {
  const all = join(dataDir, 'installs');
  for (const repo of await namesIn(all)) await trim(join(all, repo));
}

async function trim(repoFolder: string): Promise<void> {
  const entries = [];
  for (const name of await namesIn(repoFolder)) {
    const path = join(repoFolder, name);
    const stats = await stat(path).catch(() => null);
    if (stats) entries.push({ path, isWhole: !name.startsWith(PARTIAL), age: Date.now() - stats.mtimeMs });
  }
  const newest = entries
    .filter(({ isWhole }) => isWhole)
    .toSorted((a, b) => a.age - b.age)
    .slice(0, KEPT_FOR_EACH_REPO);
  for (const entry of entries)
    if (entry.age > UNUSED_MS || (entry.isWhole && !newest.includes(entry))) await discard(entry.path);
}

/** Out of sight first, since half an install would pass for a whole one. */
async function discard(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const aside = await mkdtemp(join(dirname(folder), PARTIAL));
  // Another run may have been quicker.
  await rename(folder, aside).catch(() => {});
  await removeLargeFolder(aside);
}

async function untrackedFolders(workspace: Workspace, signal: AbortSignal): Promise<string[]> {
  const untracked = await withWorktree(workspace, signal, ({ git }) =>
    git.run(['ls-files', '-z', '--others', '--directory']),
  );
  return splitNul(textOf(untracked))
    .filter((path) => path.endsWith('/'))
    .map((path) => path.slice(0, -1));
}

function holdsDependencies(workspace: Workspace, path: string): boolean {
  return (
    DEPENDENCY_FOLDER.test(path) ||
    DEPENDENCY_MARKS.some((mark) => existsSync(join(workspace.path, path, mark)))
  );
}

function locate(place: Place, path: string): string {
  return join(rootOf(place, path), path.slice(path.indexOf('/')));
}

function rootOf({ tree, home }: Place, path: string): string {
  return path.startsWith('tree/') ? tree : home;
}

/** A link in the checkout could lead the copy out of it. */
function isFree(place: Place, path: string): boolean {
  const { real, links } = trace(locate(place, path));
  const root = trace(rootOf(place, path)).real;
  return !existsSync(real) && isWithin(real, root) && !links.some((link) => isWithin(link.path, root));
}

/** Node's own `cp` takes several times as long. Packages are many small files, so several copy side by side. */
async function copy(from: string, to: string, cancelSignal: AbortSignal): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  const names =
    basename(from) === 'node_modules' && (await lstat(from)).isDirectory() ? await readdir(from) : [];
  if (names.length === 0) {
    await execa('cp', ['-a', from, to], { cancelSignal });
    return;
  }
  await mkdir(to);
  const copies = Array.from({ length: Math.min(COPIERS, names.length) }, (_, copier) =>
    execa('cp', ['-a', '--', ...names.filter((_name, at) => at % COPIERS === copier), to], {
      cwd: from,
      cancelSignal,
    }),
  );
  // None may still be writing when a failure is cleaned up.
  await Promise.allSettled(copies);
  await Promise.all(copies);
}

async function filesThatName(place: Place, cwd: string, cancelSignal: AbortSignal): Promise<string[]> {
  const names = [place.tree, place.home].flatMap((path) => ['-e', endOf(path)]);
  const options = { cwd, cancelSignal, env: { LC_ALL: 'C' }, reject: false };
  const found = await execa('grep', ['-rlIF', '--null', ...names, '--', ...(await namesIn(cwd))], options);
  if (found.exitCode !== 0 && found.exitCode !== 1) throw new Error(found.stderr);
  return splitNul(found.stdout);
}

async function relocate(file: string, from: Place, to: Place): Promise<void> {
  const bytes = await readFile(file, 'latin1');
  const moved = bytes
    .replaceAll(endOf(from.tree), endOf(to.tree))
    .replaceAll(endOf(from.home), endOf(to.home));
  await writeFile(file, moved, 'latin1');
}

/** The part that differs between two workspaces. Tools write the rest with its links resolved, or as a URL. */
function endOf(path: string): string {
  return join(basename(dirname(path)), basename(path));
}
