import { setImmediate as breathe } from 'node:timers/promises';

const SLICE_MS = 50;

/** `map`, with pauses in which the activity can heartbeat. A large tree would otherwise pass for a dead worker. */
export async function mapInSlices<T, R>(items: Iterable<T>, map: (item: T) => R): Promise<R[]> {
  const results: R[] = [];
  let since = performance.now();
  for (const item of items) {
    results.push(map(item));
    if (performance.now() - since < SLICE_MS) continue;
    await breathe();
    since = performance.now();
  }
  return results;
}
