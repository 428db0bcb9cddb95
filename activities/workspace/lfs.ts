import { existsSync, lstatSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, permanent } from '../failures.ts';
import type { Environment } from '../process/environment.ts';
import { readFiles } from './blobs.ts';
import type { Git, GitOptions, GitResult } from './git.ts';
import { asEnvironment, reachRemote, remoteFailure, type RepoSource } from './remote.ts';

/*
 * git-lfs does the work, but always in the bare clone, whose HEAD is unborn. So it never reads a repo's
 * `.lfsconfig`, which can name a server. Its objects are in the clone's folder `lfs`.
 */

const MAX_POINTER_BYTES = 1024;
const POINTER =
  /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*$/;
const OIDS_PER_CALL = 1000;

export const NEEDS_GIT_LFS = 'The repo uses Git LFS, and git-lfs is not on PATH. Install it.';

/** Git starts it only for a file with the attribute. git-lfs takes a size from any file of that name where it runs. */
const FILTER = [
  `command -v git-lfs >/dev/null || { echo '${NEEDS_GIT_LFS}' >&2; exit 1; }`,
  'unset GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR',
  'export GIT_DIR="$PAWL_CLONE"',
  'mkdir -p "$GIT_DIR/lfs/empty" && cd "$GIT_DIR/lfs/empty" && exec git-lfs filter-process',
].join('\n');

export interface Pointer {
  path: string;
  blob: string;
  oid: string;
  size: number;
}

/**
 * Git for files on disk, which stores LFS files as pointers. A move to another commit has no token to download with,
 * so it writes pointers, and `fillIn` follows. What only undoes edits writes the content.
 */
export function withLfs(git: Git, clonePath: string, more: Environment = {}): Git {
  const filtered =
    <T>(call: (args: readonly string[], options: GitOptions) => Promise<T>) =>
    (args: readonly string[], options: GitOptions = {}): Promise<T> => {
      const undoesEdits = args[0] === 'checkout-index' || args.at(-1) === '--hard';
      const env = {
        ...asEnvironment({ 'filter.lfs.process': FILTER, 'filter.lfs.required': 'true' }),
        GIT_LFS_SKIP_SMUDGE: String(!undoesEdits),
        GIT_LFS_SKIP_DOWNLOAD_ERRORS: 'true',
        PAWL_CLONE: clonePath,
        ...more,
        ...options.env,
      };
      return call(args, { ...options, env }).catch((error: unknown) => {
        throw messageOf(error).includes(NEEDS_GIT_LFS) ? permanent(NEEDS_GIT_LFS) : error;
      });
    };
  return {
    ...git,
    run: filtered(git.run.bind(git)),
    ask: filtered(git.ask.bind(git)),
    attempt: filtered(git.attempt.bind(git)),
  };
}

/** False until git has met an LFS file in one of the clone's checkouts. It spares other repos all that follows. */
export function usesLfs(clonePath: string): boolean {
  return existsSync(join(clonePath, 'lfs'));
}

/** Those of the blobs that are pointers. */
export async function pointersAmong(
  git: Git,
  files: readonly { path: string; blob: string }[],
): Promise<Pointer[]> {
  if (files.length === 0) return [];
  const input = files.map(({ blob }) => `${blob}\n`).join('');
  const sizes = (await git.run(['cat-file', '--batch-check=%(objectsize)'], { input })).split('\n');
  const small = files
    .map(({ blob }, at) => ({ path: blob, blob, bytes: Number(sizes[at]) }))
    .filter(({ bytes }) => bytes < MAX_POINTER_BYTES);
  const texts = await readFiles(git, small);
  return files.flatMap(({ path, blob }) => {
    const [, oid, size] = POINTER.exec(texts.get(blob) ?? '') ?? [];
    return oid === undefined ? [] : [{ path, blob, oid, size: Number(size) }];
  });
}

export function objectFile(clonePath: string, { oid }: Pointer): string {
  return join(clonePath, 'lfs', 'objects', oid.slice(0, 2), oid.slice(2, 4), oid);
}

export function isStored(clonePath: string, pointer: Pointer): boolean {
  return lstatSync(objectFile(clonePath, pointer), { throwIfNoEntry: false })?.size === pointer.size;
}

/** Downloads what the clone lacks. `git` is the clone's own. Returns those that the source does not have either. */
export async function download(
  git: Git,
  clonePath: string,
  source: RepoSource,
  pointers: readonly Pointer[],
): Promise<Pointer[]> {
  const lacking = (): Pointer[] => pointers.filter((pointer) => !isStored(clonePath, pointer));
  const wanted = new Map(lacking().map((pointer) => [pointer.oid, pointer]));
  if (wanted.size === 0) return [];
  // One that a power cut left short would be in the way.
  for (const pointer of wanted.values()) await rm(objectFile(clonePath, pointer), { force: true });
  // git-lfs fetches whole trees, so it is given one that holds only these.
  const input = [...wanted.values()].map(({ blob, oid }) => `100644 blob ${blob}\t${oid}\n`).join('');
  const result = await transfer(git, source, ['fetch', 'origin', await git.run(['mktree'], { input })]);
  const left = lacking();
  if (left.length > 0 && !/\[404\]|remote missing object/.test(result.complaint))
    throw remoteFailure('fetch LFS files from', source, result.complaint);
  return left;
}

/** Uploads those that the clone has. It is safe to repeat: the server asks only for what it lacks. */
export async function upload(
  git: Git,
  clonePath: string,
  source: RepoSource,
  pointers: readonly Pointer[],
): Promise<void> {
  const oids = [...new Set(pointers.filter((pointer) => isStored(clonePath, pointer)).map(({ oid }) => oid))];
  while (oids.length > 0) {
    const args = ['push', '--object-id', 'origin', ...oids.splice(0, OIDS_PER_CALL)];
    const { exitCode, complaint } = await transfer(git, source, args);
    if (exitCode !== 0) throw remoteFailure('upload LFS files to', source, complaint);
  }
}

async function transfer(git: Git, source: RepoSource, args: readonly string[]): Promise<GitResult> {
  const { url } = source;
  const settings = {
    'remote.origin.url': isAbsolute(url) ? pathToFileURL(url).href : url,
    'lfs.locksverify': 'false',
    'lfs.transfer.maxretries': '1',
  };
  const result = await reachRemote(git, source, ['lfs', ...args], settings);
  if (result.complaint.includes("'lfs' is not a git command")) throw permanent(NEEDS_GIT_LFS);
  return result;
}

/** For the agent's own git. Its filter must store what it reads, and under isolation the clone is not there. */
export function agentLfsConfig(clonePath: string): string {
  const storage = `'${join(clonePath, 'lfs').replaceAll("'", "'\\''")}'`;
  const command = `s=${storage}; mkdir -p "$s" 2>/dev/null && [ -w "$s" ] || s="\${TMPDIR:-/tmp}/git-lfs"; git -c lfs.storage="$s" lfs filter-process`;
  return `[filter "lfs"]\n\tprocess = ${JSON.stringify(command)}\n`;
}
