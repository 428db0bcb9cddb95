import { LRUCache } from 'lru-cache';
import type { Hint } from '../../workflows/issue/messages.ts';

/** The last hint that each workflow got from a pass. It keeps histories short; forgetting it costs one more signal. */
export interface Told {
  /** Calls `send` unless the subject got this very hint last. True if it had. */
  once(subject: string, hint: Hint, send: () => Promise<unknown>): Promise<boolean>;
}

export function createTold(): Told {
  const last = new LRUCache<string, string>({ max: 20_000 });
  return {
    async once(subject, hint, send) {
      const text = JSON.stringify(hint);
      if (last.get(subject) === text) return true;
      await send();
      last.set(subject, text);
      return false;
    },
  };
}
