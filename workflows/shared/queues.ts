/** Workflows, and the activities that any worker can run. */
export const SHARED_QUEUE = 'pawl';

/**
 * - `quick`: git, and reads of the host's files.
 * - `agents`: agent turns.
 * - `commands`: `setup` and `validate`.
 */
export type Lane = 'quick' | 'agents' | 'commands';

/** `presence` carries only the question whether the host is there, so that a busy host still answers it. */
export function hostQueue(host: string, lane: Lane | 'presence'): string {
  return `${SHARED_QUEUE}@${host}/${lane}`;
}
