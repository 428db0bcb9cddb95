import { addAbortListener } from 'node:events';
import pLimit from 'p-limit';

/** Runs work one at a time, in the order of arrival. An abort gives up a place at once, but never cuts work short. */
export type Line = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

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
