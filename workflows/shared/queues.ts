/** Workflows, and the activities that any worker can run. */
export const SHARED_QUEUE = 'pawl';

/**
 * - `quick`: git, and questions to the host. Uncapped, so a busy host still answers.
 * - `agents`: agent turns.
 * - `commands`: `setup` and `validate`.
 */
export type Lane = 'quick' | 'agents' | 'commands';

export function hostQueue(host: string, lane: Lane): string {
  return `${SHARED_QUEUE}@${host}/${lane}`;
}
