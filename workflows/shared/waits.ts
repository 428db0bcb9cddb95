/** The durations that every workflow's activities run under, in milliseconds. */
export interface Waits {
  /** The first pause before a failed call is tried again. */
  retry: number;
  /** How long an outage or a rate limit is waited out. */
  outage: number;
  /** How long a worker may be silent before its activities are given to another. */
  heartbeat: number;
  /** How long a host may stay away before its work goes on elsewhere. */
  host: number;
  /** The limit for one agent turn. */
  turn: number;
  /** The limit for one `setup` or `validate` command. */
  command: number;
}

const MINUTE = 60_000;

export const DEFAULT_WAITS: Waits = {
  retry: 1000,
  outage: 24 * 60 * MINUTE,
  heartbeat: 10_000,
  host: 30 * MINUTE,
  turn: 60 * MINUTE,
  command: 20 * MINUTE,
};
