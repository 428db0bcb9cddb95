import type { Restraint } from '../brake/state.ts';
import type { Blocker } from './blocker.ts';
import type { Shortfall } from './gate.ts';
import type { KnownStatus } from './status.ts';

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

/** The team's rules for a move are not met. The issue waits where it is. */
export class Held extends Error {
  readonly to: KnownStatus;
  readonly shortfall: Shortfall;

  constructor(to: KnownStatus, shortfall: Shortfall) {
    super(to);
    this.to = to;
    this.shortfall = shortfall;
  }
}

/** A pause, or the ceiling on spend, turned urgent work away. */
export class Restrained extends Error {
  readonly restraint: Restraint;

  constructor(restraint: Restraint) {
    super(restraint.reason);
    this.restraint = restraint;
  }
}
