import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../config/text-file.ts';
import { transient } from '../failures.ts';
import type { ProcessIdentity } from './identity.ts';
import { processTable } from './process-table.ts';

const GRACE_MS = 2_000;
const KILL_WAIT_MS = 30_000;
const POLL_MS = 20;

/** Ends the group that this process leads or led, and waits until it is gone. */
export async function endProcessGroup(identity: ProcessIdentity): Promise<void> {
  if (identity.boot !== (await processTable.boot())) return;
  const [holder] = await processTable.list(identity.pid);
  // A pid is not given out again while its group has members, so a new holder means that ours is gone.
  if (holder !== undefined && holder.started !== identity.started) return;
  await endOwnGroup(identity.pid);
}

/** Checks no identity, so it is only for a child that this process started and has watched since. */
export async function endOwnGroup(group: number): Promise<void> {
  if (!signalGroup(group, 'SIGTERM') || (await isGoneWithin(group, GRACE_MS))) return;
  if (!signalGroup(group, 'SIGKILL') || (await isGoneWithin(group, KILL_WAIT_MS))) return;
  throw transient(`Process group ${group} survived SIGKILL. Look for a hung disk or network mount.`);
}

async function isGoneWithin(group: number, waitMs: number): Promise<boolean> {
  const deadline = performance.now() + waitMs;
  // Zombies still take signals, and in a container with no init they stay for ever.
  while ((await processTable.list()).some((entry) => entry.group === group && !entry.zombie)) {
    if (performance.now() > deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** False when the group has no member that is ours to end. */
function signalGroup(group: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(-group, signal);
  } catch (error) {
    // macOS answers EPERM for a group of zombies.
    if (errorCode(error) === 'ESRCH' || errorCode(error) === 'EPERM') return false;
    throw error;
  }
}
