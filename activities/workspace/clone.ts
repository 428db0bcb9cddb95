import { addAbortListener } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { copyFile, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { transient } from '../failures.ts';
import { withLock } from '../process/lock.ts';
import { endRecorded } from '../process/recorded-process.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { isComplete, removeBrokenRefs, removeUnreadable, takePacks } from './clone-repair.ts';
import { damaged, isDamage, removeBrokenJson } from './damage.ts';
import { removeFolder, restoreFile } from './folders.ts';
import { type Git, gitAt, type GitHost, type GitResult } from './git.ts';
import { isCommitId, textIn } from './ref-files.ts';
import { reachRemote, remoteFailure, type RepoSource } from './remote.ts';

export const REMOTE_BRANCHES = 'refs/remotes/origin/';

/** The cached bare clone of one repo, which all its workspaces share. */
export interface Clone {
  path: string;
  /** Null until a fetch has been given the source. */
  url(): string | null;
  /** Brings every branch up to date. Callers that wait at the same time share one fetch. */
  fetch(source: RepoSource, signal: AbortSignal): Promise<void>;
  /** Whether the commit is here now. It need not be on any branch. */
  fetchCommit(source: RepoSource, commit: string, signal: AbortSignal): Promise<boolean>;
  /** Filters, merge drivers and URL rewrites all need config, and an unconfined process can write it. */
  restoreConfig(): Promise<void>;
  /** Git for reading refs, which need not wait for a writer. Only after a fetch. */
  reader(signal: AbortSignal): Git;
  /** Runs git on the clone itself, one caller at a time. Creates the clone, empty, if there is none. */
  exclusively<T>(signal: AbortSignal, work: (git: Git) => Promise<T>): Promise<T>;
  /** Removes what is damaged, and fetches it again. It fails, for now, if no source was given yet. */
  repair(signal: AbortSignal): Promise<void>;
  /** After a repair: whether the commit is here, or could be fetched again. */
  recover(commit: string, signal: AbortSignal): Promise<boolean>;
}

/** Runs work one at a time, in the order of arrival. An abort gives up a place at once, but never cuts work short. */
type Line = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

/** A copy of the remote's history alone, which workspaces are lent. */
export function snapshotDir(clonePath: string): string {
  return join(clonePath, 'pawl-snapshot');
}

export function cloneOf(host: GitHost, dataDir: string, sourceName: string): Clone {
  const name = `${fileNameFor(sourceName)}.git`;
  const path = join(dataDir, 'repos', name);
  const partial = `${path}.partial`;
  const processFile = join(path, 'pawl-process.json');
  // It is there from the start of a repair to its end, which may have to wait for a caller who has the source.
  const repairFile = join(path, 'pawl-repair');
  // Callers in this process queue here, since dozens that all polled the lock would starve its holder.
  const inLine = createLine();
  let requests = 0;
  let served = 0;
  let origin: RepoSource | null = null;
  let repairing: Promise<void> | null = null;

  async function createPartial(signal: AbortSignal): Promise<Git> {
    await removeFolder(partial);
    await mkdir(partial, { recursive: true, mode: 0o700 });
    const git = gitAt(host, { gitDir: partial, processFile, signal });
    await git.run(['init', '--quiet', '--bare', '--template=']);
    await copyFile(join(partial, 'config'), join(partial, 'pawl-config'));
    return git;
  }

  async function create(signal: AbortSignal): Promise<void> {
    await createPartial(signal);
    if (!existsSync(path)) return rename(partial, path);
    await rename(join(partial, 'pawl-config'), join(path, 'pawl-config'));
    await removeFolder(partial);
  }

  async function restoreLayout(config: string): Promise<void> {
    for (const folder of ['objects/pack', 'refs']) mkdirSync(join(path, folder), { recursive: true });
    await Promise.all([
      restoreFile(join(path, 'config'), config),
      // It names no branch that exists.
      restoreFile(join(path, 'HEAD'), 'ref: refs/heads/master\n'),
    ]);
  }

  async function savedConfig(): Promise<string | null> {
    const config = await textIn(path, 'pawl-config');
    return /^\[core\]\n[^\0]*bare = true\n([^\0]*\n)?$/.test(config) ? config : null;
  }

  function locked<T>(signal: AbortSignal, work: (git: Git) => Promise<T>): Promise<T> {
    return withLock(join(dataDir, 'locks'), `clone_${name}`, signal, async () => {
      await removeBrokenJson(path);
      await endRecorded(processFile);
      if ((await savedConfig()) === null) await create(signal);
      await restoreLayout(await textIn(path, 'pawl-config'));
      await removeStaleLocks(path);
      return work(clone.reader(signal));
    });
  }

  function knownOrigin(): RepoSource {
    if (origin === null) throw transient(`The clone of ${sourceName} is damaged, and must be fetched again.`);
    return origin;
  }

  async function repair(git: Git, signal: AbortSignal): Promise<void> {
    await writeFile(repairFile, '');
    await removeFolder(snapshotDir(path));
    await removeUnreadable(path, git);
    if (!(await isComplete(path, git))) {
      // A fetch into the clone itself would skip all that its refs claim to have.
      const source = knownOrigin();
      await fetchBranches(await createPartial(signal), source, ['--keep']);
      await takePacks(partial, path);
      await removeFolder(partial);
    }
    await removeBrokenRefs(path, git);
    await fetchBranches(git, knownOrigin());
    await rm(repairFile);
  }

  /** Runs work that has the source, and once more after a repair if it meets damage. */
  async function withSource<T>(source: RepoSource, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    if (source.name === sourceName) origin = source;
    if (existsSync(repairFile)) await clone.repair(signal);
    return work().catch(async (error: unknown) => {
      if (!isDamage(error)) throw error;
      await clone.repair(signal);
      return work();
    });
  }

  async function isWhole(commit: string, signal: AbortSignal): Promise<boolean> {
    const config = await savedConfig();
    if (config === null) return false;
    await restoreLayout(config);
    // A killed fetch can leave a commit without its files, so its mere presence proves nothing.
    const args = ['rev-list', '--quiet', '--objects', `${commit}^{commit}`, '--not', '--all'];
    return (await clone.reader(signal).attempt(args, { expectsDamage: true })).exitCode === 0;
  }

  const clone: Clone = {
    path,
    url: () => origin?.url ?? null,
    async restoreConfig() {
      const config = await savedConfig();
      if (config === null || existsSync(repairFile)) throw damaged(`${path} is not whole.`);
      await restoreLayout(config);
    },

    reader: (signal) => gitAt(host, { gitDir: path, processFile, signal }),
    exclusively: (signal, work) => inLine(signal, () => locked(signal, work)),

    fetch: (source, signal) =>
      withSource(source, signal, async () => {
        const request = ++requests;
        await inLine(signal, async () => {
          // Only a fetch that began after the request is sure to show what its caller knows of.
          if (request <= served) return;
          const waiting = requests;
          await locked(signal, (git) => fetchBranches(git, source));
          served = waiting;
        });
      }),

    fetchCommit: async (source, commit, signal) =>
      isCommitId(commit) &&
      withSource(source, signal, async () => {
        if (await isWhole(commit, signal)) return true;
        return clone.exclusively(signal, async (git) => {
          // A checkout of one commit is still compared with a branch.
          if (source === origin && !existsSync(join(path, REMOTE_BRANCHES))) await fetchBranches(git, source);
          const { exitCode, complaint } = await fetchFrom(git, source, commit);
          if (exitCode === 0 || /not our ref|unadvertised object|find remote ref/.test(complaint))
            return isWhole(commit, signal);
          throw remoteFailure('fetch', source, complaint);
        });
      }),

    async repair(signal) {
      signal.throwIfAborted();
      // All who meet the damage share one repair, so none of them may cancel it.
      const shared = new AbortController().signal;
      await (repairing ??= clone
        .exclusively(shared, (git) => repair(git, shared))
        .finally(() => (repairing = null)));
    },

    recover: async (commit, signal) =>
      (await isWhole(commit, signal)) || clone.fetchCommit(knownOrigin(), commit, signal),
  };
  return clone;
}

async function fetchBranches(git: Git, source: RepoSource, flags: string[] = []): Promise<void> {
  const { exitCode, complaint } = await fetchFrom(git, source, `+refs/heads/*:${REMOTE_BRANCHES}*`, flags);
  if (exitCode !== 0) throw remoteFailure('fetch', source, complaint);
}

function fetchFrom(git: Git, source: RepoSource, refspec: string, more: string[] = []): Promise<GitResult> {
  const flags = [
    '--prune',
    '--update-shallow',
    '--no-recurse-submodules',
    '--no-write-fetch-head',
    '--quiet',
  ];
  return reachRemote(git, source, ['fetch', ...flags, ...more, '--', source.url, refspec]);
}

/** Branches under refs/heads are left out: each belongs to a workspace, which may be writing it now. */
async function removeStaleLocks(path: string): Promise<void> {
  const refs = await Promise.all(
    ['refs/remotes', 'refs/tags']
      .filter((folder) => existsSync(join(path, folder)))
      .map(async (folder) =>
        (await readdir(join(path, folder), { recursive: true })).map((ref) => join(folder, ref)),
      ),
  );
  const locks = [...(await readdir(path)), ...refs.flat()].filter((file) => file.endsWith('.lock'));
  await Promise.all(locks.map((file) => rm(join(path, file), { force: true })));
}

export function createLine(): Line {
  const oneAtATime = pLimit(1);
  return (signal, work) =>
    new Promise((resolve, reject) => {
      const waiting = addAbortListener(signal, () => reject(signal.reason));
      void oneAtATime(async () => {
        waiting[Symbol.dispose]();
        signal.throwIfAborted();
        return work();
      }).then(resolve, reject);
    });
}
