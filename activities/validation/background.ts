import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn } from '../storage/names-in.ts';
import { removeLargeFolder } from '../workspace/folders.ts';

/** Past this many, a run removes its own checkout, so that the disk cannot fill faster than it is cleared. */
const MAX_IN_TRASH = 4;

export interface BackgroundWork {
  /** Resolves once all that was begun has ended. */
  idle(): Promise<void>;
  /** Gives up the copies and finishes the removals. Nothing writes to `dataDir` afterwards. */
  stop(): Promise<void>;
}

/** Disk work that no run should wait for. It does nothing outside `start` and `stop`, so a short command leaves none behind. */
export interface Background {
  start(): BackgroundWork;
  /** Begins the work, unless some is under way for that key. A failure only means that it is not done. */
  prepare(key: string, work: (signal: AbortSignal) => Promise<void>): void;
  /** Waits for that work. Only one caller can have its result, so the next does not wait. */
  claim(key: string): Promise<void>;
  /** Moves the folders out of sight, if it can. The caller removes what is still there. */
  throwAway(folders: readonly string[]): Promise<void>;
}

export function createBackground(dataDir: string): Background {
  const trash = join(dataDir, 'trash');
  const unclaimed = new Map<string, Promise<void>>();
  const [preparing, removing] = [new Set<Promise<void>>(), new Set<Promise<void>>()];
  let running: AbortController | null = null;

  function track(jobs: Set<Promise<void>>, work: Promise<void>): Promise<void> {
    const job = work.catch(() => {}).finally(() => jobs.delete(job));
    jobs.add(job);
    return job;
  }

  /** One at a time, and after the copies, which a run may be waiting for. */
  function remove(list: () => Promise<string[]>): void {
    const removal = Promise.all([list(), ...preparing, ...removing]).then(async ([folders]) => {
      for (const folder of folders) await removeLargeFolder(folder);
    });
    void track(removing, removal);
  }

  async function idle(): Promise<void> {
    while (preparing.size + removing.size > 0) await Promise.all([...preparing, ...removing]);
  }

  return {
    start() {
      running = new AbortController();
      // What a killed process left.
      remove(async () => (await namesIn(trash)).map((name) => join(trash, name)));
      return {
        idle,
        async stop() {
          running?.abort();
          running = null;
          await idle();
        },
      };
    },

    prepare(key, work) {
      if (running === null || unclaimed.has(key)) return;
      const job = track(preparing, work(running.signal)).finally(() => {
        if (unclaimed.get(key) === job) unclaimed.delete(key);
      });
      unclaimed.set(key, job);
    },

    async claim(key) {
      const job = unclaimed.get(key);
      unclaimed.delete(key);
      await job;
    },

    async throwAway(folders) {
      if (running === null || removing.size >= MAX_IN_TRASH) return;
      const moved = (async (): Promise<string[]> => {
        await mkdir(trash, { recursive: true, mode: 0o700 });
        const bin = await mkdtemp(`${trash}/`);
        await Promise.allSettled(folders.map((folder, at) => rename(folder, join(bin, String(at)))));
        return [bin];
      })().catch(() => []);
      remove(() => moved);
      await moved;
    },
  };
}
