import { readlinkSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from './run.mjs';

const WAIT_MINUTES = 20;

/**
 * One process at a time does `work`. It runs before any library is installed, hence a lock of our own:
 * a link to the holder's pid, which one system call makes.
 */
export async function withLock(name, work) {
  const path = join(root, `.${name}.lock`);
  const deadline = Date.now() + WAIT_MINUTES * 60_000;
  if (!take(path)) {
    console.error(`Waiting for another ${name} (${path}).`);
    while (!take(path)) {
      if (Date.now() > deadline) throw new Error(`If no ${name} is running, delete ${path}.`);
      await sleep(200);
    }
  }
  try {
    return await work();
  } finally {
    unlinkSync(path);
  }
}

function take(path) {
  try {
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
  }
  // Clearing takes a lock too, or a slow waiter would clear the lock of a quicker one.
  if (!isAbandoned(path) || !take(`${path}.clearing`)) return false;
  if (isAbandoned(path)) unlinkSync(path);
  unlinkSync(`${path}.clearing`);
  return take(path);
}

function isAbandoned(path) {
  try {
    const pid = Number(readlinkSync(path));
    process.kill(pid, 0);
    // A restarted container gives out the same pids again.
    return pid === process.pid;
  } catch (error) {
    return error.code === 'ESRCH';
  }
}
