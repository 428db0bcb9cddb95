import { statSync } from 'node:fs';
import { copyFile, link, mkdir, rm, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { jsonIn } from '../storage/json.ts';
import { namesIn } from '../storage/names-in.ts';
import { type Clone, snapshotDir } from './clone.ts';
import { removeFolder, restoreFile } from './folders.ts';
import type { Git } from './git.ts';
import { isStored, objectFile, type Pointer } from './lfs.ts';
import { textIn } from './ref-files.ts';

/*
 * The clone holds every issue's unpushed work, so no confined process sees it. A workspace is lent what its own refs
 * lead to: hard links to a snapshot of the remote's history, and packs of the rest. Both are only copies.
 */

const PACKS = 'objects/pack';
/** In `objects`, so that it goes with them. */
const CONTENTS = 'objects/contents.json';
const SNAPSHOT_LASTS_MS = 24 * 60 * 60_000;
/** Then it is made anew, without what the remote has dropped. */
const MAX_SNAPSHOT_FILES = 60;

const contentsSchema = z.object({
  /** The packs hold all that these lead to, down to the commits of `shallow`. */
  tips: z.array(z.string()),
  shallow: z.string(),
  sizes: z.record(z.string(), z.number()),
});
type Contents = z.infer<typeof contentsSchema>;

interface Borrower {
  stateDir: string;
  internal: { clone: Pick<Clone, 'path' | 'exclusively'> };
}

/** It is laid out as a repository is, since git-lfs looks for `lfs` beside the objects that git borrows. */
export function lentDir({ stateDir }: Pick<Borrower, 'stateDir'>): string {
  return join(stateDir, 'lent');
}

export function lentObjects(borrower: Pick<Borrower, 'stateDir'>): string {
  return join(lentDir(borrower), 'objects');
}

export async function isLentWhole(borrower: Borrower): Promise<boolean> {
  return (await contentsOf(lentDir(borrower), borrower.internal.clone.path)) !== null;
}

/** `remote` is shown to all the repo's workspaces. Nothing is taken back, since a stash may stand on it. */
export async function lend(borrower: Borrower, git: Git, remote: string[], own: string[]): Promise<void> {
  const [folder, { path }] = [lentDir(borrower), borrower.internal.clone];
  const had = (await contentsOf(folder, path)) ?? (await seed(borrower, git, remote));
  await fill(folder, path, git, had, [...remote, ...own]);
}

/** Those that the clone, or a submodule's, has the content of. */
export async function lendLfs(borrower: Borrower, clonePath: string, pointers: Pointer[]): Promise<void> {
  const folder = lentDir(borrower);
  for (const pointer of pointers)
    if (!isStored(folder, pointer) && isStored(clonePath, pointer))
      await share(objectFile(clonePath, pointer), objectFile(folder, pointer));
}

async function seed(borrower: Borrower, git: Git, remote: string[]): Promise<Contents> {
  const { clone } = borrower.internal;
  const [snapshot, folder] = [snapshotDir(clone.path), lentDir(borrower)];
  async function take(contents: Contents): Promise<Contents> {
    await removeFolder(lentObjects(borrower));
    await mkdir(join(folder, PACKS), { recursive: true });
    for (const name of Object.keys(contents.sizes))
      await share(join(snapshot, PACKS, name), join(folder, PACKS, name));
    await restoreFile(join(folder, CONTENTS), JSON.stringify(contents));
    return contents;
  }

  const found = await contentsOf(snapshot, clone.path);
  const madeAt = statSync(join(snapshot, CONTENTS), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // Without the lock, so as to wait for no fetch. It fails if the snapshot is being made anew.
  const taken = found && Date.now() - madeAt < SNAPSHOT_LASTS_MS && (await take(found).catch(() => null));
  if (taken) return taken;
  return clone.exclusively(new AbortController().signal, async () => {
    const had = await contentsOf(snapshot, clone.path);
    const goesOn = had !== null && Object.keys(had.sizes).length < MAX_SNAPSHOT_FILES;
    if (!goesOn) await removeFolder(snapshot);
    const contents = await fill(snapshot, clone.path, git, goesOn ? had : null, remote);
    await utimes(join(snapshot, CONTENTS), new Date(), new Date());
    return take(contents);
  });
}

/** Adds one pack, of what `tips` lead to and the folder lacks. */
async function fill(
  folder: string,
  clonePath: string,
  git: Git,
  had: Contents | null,
  tips: string[],
): Promise<Contents> {
  const known = new Set(had?.tips);
  const wanted = tips.filter((tip) => !known.has(tip));
  if (had !== null && wanted.length === 0) return had;
  const packs = join(folder, PACKS);
  const shallow = await textIn(clonePath, 'shallow');
  await mkdir(packs, { recursive: true });
  await git.run(
    ['pack-objects', '--quiet', '--revs', '--non-empty', '--delta-base-offset', `${packs}/pack`],
    {
      input: [...wanted, '--not', ...known, ''].join('\n'),
      // Git must find the known ones, which the clone may have pruned.
      env: {
        GIT_OBJECT_DIRECTORY: dirname(packs),
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(clonePath, 'objects')),
      },
    },
  );
  const names = (await namesIn(packs)).filter((name) => /^pack-\w+\.(pack|idx)$/.test(name));
  const sizes = Object.fromEntries(names.map((name) => [name, statSync(join(packs, name)).size]));
  const contents = { tips: [...known, ...wanted], shallow, sizes };
  await restoreFile(join(folder, CONTENTS), JSON.stringify(contents));
  return contents;
}

/** Null if a file is gone or cut short, or if the clone's history ends elsewhere now. */
async function contentsOf(folder: string, clonePath: string): Promise<Contents | null> {
  const contents = contentsSchema.safeParse(jsonIn(await textIn(folder, CONTENTS))).data;
  if (contents === undefined || contents.shallow !== (await textIn(clonePath, 'shallow'))) return null;
  const isWhole = Object.entries(contents.sizes).every(
    ([name, size]) => statSync(join(folder, PACKS, name), { throwIfNoEntry: false })?.size === size,
  );
  return isWhole ? contents : null;
}

/** Not every disk has hard links. */
async function share(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rm(to, { force: true });
  await link(from, to).catch(() => copyFile(from, to));
}
