import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { permanent } from '../failures.ts';
import { withLock } from '../process/lock.ts';
import { trace } from '../process/real-path.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { bytesOf, joinNul, splitNul, textOf } from './git.ts';
import { unpushedUpTo } from './history.ts';
import { lendLfs } from './lent.ts';
import { download, type Pointer, pointersAmong, usesLfs } from './lfs.ts';
import type { RepoSource } from './remote.ts';
import { checkOutSubmodules, type Folder, folderOf, hasSubmodules } from './submodules.ts';
import { withWorktree, type Workspace, type Worktree } from './workspace.ts';

const MAX_NAMED = 5;

/** The files that are being replaced by their content. One that a crash left half written is no edit. */
const fillingSchema = z.object({ version: z.literal(1), paths: z.array(z.string()) });

/**
 * Adds what git leaves out of a checkout: the content of LFS files, and submodules. Call it once the workspace is at
 * its commit, while nothing runs there. In a repo with neither it starts no process.
 */
export async function fillIn(
  workspace: Workspace,
  source: RepoSource,
  signal: AbortSignal,
): Promise<Workspace> {
  if (!usesLfs(workspace.internal.clone.path) && !hasSubmodules(workspace)) return workspace;
  await withWorktree(workspace, signal, async (tree) => {
    const fill = (folder: Folder, from: RepoSource): Promise<boolean> => fillLfs(tree, folder, from, signal);
    await checkOutSubmodules(tree, source, fill, signal);
    await fill(folderOf(tree), source);
  });
  return workspace;
}

/** A pointer to nothing that the Builder wrote must not keep it from its workspace, where it can fix that. */
async function ownPaths(tree: Worktree): Promise<string[]> {
  if (tree.record.branches === null) return [];
  return splitNul(
    await tree.git.run(['log', '--format=', '--name-only', '-z', ...unpushedUpTo(tree, 'HEAD')]),
  );
}

/** Returns whether it wrote a file. */
async function fillLfs(
  tree: Worktree,
  { git, path: root, clone, stateDir }: Folder,
  source: RepoSource,
  signal: AbortSignal,
): Promise<boolean> {
  const { workspace } = tree;
  if (!usesLfs(clone.path)) return false;
  const journal = join(stateDir, 'filling.json');
  const begun = new Set((await readStored(journal, fillingSchema))?.paths);
  const fileAt = (path: string): Buffer => Buffer.concat([Buffer.from(`${root}/`), bytesOf(path)]);
  const tracked = splitNul(await git.run(['ls-files', '--stage', '-z', '--', ':(attr:filter=lfs)'])).flatMap(
    (entry) => {
      const [, blob, path] = /^100\d+ (\w+) 0\t(.*)$/s.exec(entry) ?? [];
      return blob === undefined || path === undefined ? [] : [{ blob, path }];
    },
  );
  const real = trace(root).real;
  const all = await pointersAmong(git, tracked);
  await lendLfs(workspace, clone.path, all);
  const pointers = all.filter((pointer) => {
    const folder = dirname(textOf(pointer.path));
    // A link in the place of a folder could lead out of the workspace.
    if (trace(join(root, folder)).real !== join(real, folder)) return false;
    return begun.has(pointer.path) || standsFor(fileAt(pointer.path), pointer);
  });
  if (pointers.length === 0) return false;

  const lost = await withLock(workspace.internal.lockDir, `lfs_${fileNameFor(clone.path)}`, signal, () =>
    download(clone.reader(signal), clone.path, source, pointers),
  );
  await lendLfs(workspace, clone.path, pointers);
  const paths = pointers.filter((pointer) => !lost.includes(pointer)).map(({ path }) => path);
  await writeStored(journal, { version: 1, paths });
  // Git passes over a file that it takes to be up to date.
  for (const path of paths) await rm(fileAt(path), { force: true });
  await git.run(['checkout-index', '--index', '-z', '--stdin'], { input: joinNul(paths) });
  await rm(journal);

  const own = lost.length > 0 && root === workspace.path ? await ownPaths(tree) : [];
  const named = lost.filter(({ path }) => !own.includes(path)).map(({ path }) => `\`${textOf(path)}\``);
  if (named.length === 0) return true;
  throw permanent(
    `${source.name} has no content for the LFS files ${named.slice(0, MAX_NAMED).join(', ')}${named.length > MAX_NAMED ? ' and more' : ''}. ` +
      'Bring it there from a clone that has it, with `git lfs push --all`. Pawl uses no server that `.lfsconfig` names.',
  );
}

/** Whether the file on disk is still the pointer. */
function standsFor(file: Buffer, { oid }: Pointer): boolean {
  if (!existsSync(file)) return false;
  const stats = lstatSync(file);
  return stats.isFile() && stats.size < 1024 && readFileSync(file, 'latin1').includes(`oid sha256:${oid}`);
}
