import { setTimeout as sleep } from 'node:timers/promises';

/** Does a chore of this process now, and again after each pause. Returns the way to stop, which waits for it. */
export function repeat(pauseMs: number, chore: (signal: AbortSignal) => Promise<void>): () => Promise<void> {
  const stop = new AbortController();

  async function keep(): Promise<void> {
    do await chore(stop.signal);
    while (await sleep(pauseMs, true, { signal: stop.signal }).catch(() => false));
  }

  const keeping = keep();
  return () => {
    stop.abort();
    return keeping;
  };
}
