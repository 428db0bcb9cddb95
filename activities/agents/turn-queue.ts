import { once } from 'node:events';
import { transient } from '../failures.ts';

/** What a turn takes up while it runs. */
export interface Place {
  key: string;
  threadId: string;
  /** The workspace's real path. */
  workspace: string;
  access: 'read' | 'write';
}

/** Only readers on different threads may share a workspace, and a thread takes one turn at a time. */
export function collide(a: Place, b: Place): boolean {
  if (a.key === b.key || a.threadId === b.threadId) return true;
  return a.workspace === b.workspace && (a.access === 'write' || b.access === 'write');
}

export interface TurnQueue {
  /** Runs the work once every earlier turn that collides with it has ended. An earlier try of its own is stopped. */
  run<T>(place: Place, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Stops the turns that write in a workspace, and waits until they have ended. */
  stopWriters(workspace: string): Promise<void>;
}

interface Entry {
  place: Place;
  stop: AbortController;
  ended: Promise<unknown>;
}

/** Orders the turns of this process. Claims do the same between processes. */
export function createTurnQueue(): TurnQueue {
  const entries = new Set<Entry>();
  return {
    run(place, callerSignal, work) {
      const ahead = [...entries].filter((entry) => collide(entry.place, place));
      for (const entry of ahead.filter((other) => other.place.key === place.key)) {
        entry.stop.abort(transient('A newer try of this turn has taken over.'));
      }
      const stop = new AbortController();
      const signal = AbortSignal.any([callerSignal, stop.signal]);
      const result = allEnded(ahead, signal)
        .then(() => work(signal))
        .finally(() => entries.delete(entry));
      const entry: Entry = { place, stop, ended: Promise.allSettled([result]) };
      entries.add(entry);
      return result;
    },
    async stopWriters(workspace) {
      const writers = [...entries].filter(
        ({ place }) => place.workspace === workspace && place.access === 'write',
      );
      for (const { stop } of writers) stop.abort(transient('Pawl stopped the agent to use its workspace.'));
      await Promise.all(writers.map(({ ended }) => ended));
    },
  };
}

async function allEnded(entries: readonly Entry[], signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await Promise.race([Promise.all(entries.map(({ ended }) => ended)), once(signal, 'abort')]);
  signal.throwIfAborted();
}
