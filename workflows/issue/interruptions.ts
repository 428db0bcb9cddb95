import type { Blocker } from './blocker.ts';

/** The facts that a phase began with no longer hold. The workflow decides again. */
export class Overtaken extends Error {}

/** The phase cannot go on without a person. */
export class NeedsPerson extends Error {
  readonly blocker: Blocker;

  constructor(blocker: Blocker) {
    super(blocker.reason);
    this.blocker = blocker;
  }
}
