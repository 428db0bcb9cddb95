import { LRUCache } from 'lru-cache';

export interface PullAtCommit {
  repo: string;
  number: number;
  sha: string;
}

/** When this process last read each open pull request's reviews for its workflow. Forgetting costs one more read. */
export interface ReviewReads {
  /** A read that fails does not count. */
  note<T>(pull: PullAtCommit, read: () => Promise<T>): Promise<T>;
  /** Whether a read began after a change at this time, so that the workflow needs no word of the change. */
  cover(pull: PullAtCommit, changedAt: string): boolean;
}

/** `now` is GitHub's clock. It may lag, which costs a read, but must never run ahead. */
export function createReviewReads(now: () => number): ReviewReads {
  const beganAt = new LRUCache<string, number>({ max: 20_000 });
  const keyOf = ({ repo, number, sha }: PullAtCommit): string => `${repo.toLowerCase()}#${number} ${sha}`;
  return {
    async note(pull, read) {
      const began = performance.now();
      const result = await read();
      // Counted back from the end, since the clock may be this host's own until a reply has set it.
      beganAt.set(keyOf(pull), now() - (performance.now() - began));
      return result;
    },
    cover: (pull, changedAt) => isSecondOver(changedAt, beganAt.get(keyOf(pull)) ?? 0),
  };
}

/** GitHub gives times in whole seconds, so until that second is over more may change under the same time. */
export function isSecondOver(time: string, now: number): boolean {
  return now > Date.parse(time) + 1000;
}
