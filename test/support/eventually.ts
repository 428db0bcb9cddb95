import { setTimeout as sleep } from 'node:timers/promises';

/** Long, since the machine may be busy. A passing test never waits for it. */
const PATIENCE_MS = 100_000;

/** Returns the first truthy value that `look` gives. */
export async function eventually<T>(
  what: string | (() => Promise<string>),
  look: () => Promise<T> | T,
  patienceMs = PATIENCE_MS,
) {
  const deadline = Date.now() + patienceMs;
  for (let pause = 25; Date.now() < deadline; pause = Math.min(pause * 1.5, 300)) {
    const value = await look();
    if (value) return value;
    await sleep(pause);
  }
  throw new Error(`Waited in vain for ${typeof what === 'string' ? what : await what()}`);
}
