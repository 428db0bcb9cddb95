/**
 * - `quick`: git, and questions to the host. Uncapped, so a busy host still answers.
 * - `agents`: agent turns.
 * - `commands`: `setup` and `validate`.
 */
export type Lane = 'quick' | 'agents' | 'commands';

export function hostQueue(sharedQueue: string, host: string, lane: Lane): string {
  return `${sharedQueue}@${host}/${lane}`;
}
