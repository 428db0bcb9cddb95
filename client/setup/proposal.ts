/** One thing that `pawl init` would do. Nothing is written anywhere before `apply`. */
export interface Change {
  /** A line for each write. */
  lines: string[];
  apply: () => Promise<void>;
}

/** What the steps of `pawl init` gather, to be shown before any of it is done. */
export interface Proposal {
  changes: Change[];
  /** What to know before agreeing. */
  notes: string[];
  /** What was asked for, and is beyond the keys' rights. */
  byHand: string[];
}
