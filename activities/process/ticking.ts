import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `tick` again and again while the work lasts, one call at a time. None is in flight at the end. */
export async function whileTicking<T>(
  everyMs: number,
  tick: () => Promise<void>,
  work: () => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  const ticks = (async () => {
    while (await sleep(everyMs, true, { signal: done.signal }).catch(() => false)) await tick();
  })();
  // A tick that fails is thrown below, once the work has ended.
  ticks.catch(() => {});
  try {
    return await work();
  } finally {
    done.abort();
    await ticks;
  }
}
