import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Isolation, StandIn } from '../process/confinement.ts';
import { trace } from '../process/real-path.ts';
import { runProcess } from '../process/run-process.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { removeLargeFolder } from '../workspace/folders.ts';

const PROBE_TIMEOUT_MS = 30_000;

export interface CacheAccess {
  caches: readonly string[];
  standIns: readonly StandIn[];
}

export function cacheLayersIn(stateDir: string): string {
  return join(stateDir, 'caches');
}

/**
 * Only a run of the base, which has no `stateDir` here, writes the folders of `repos.caches` themselves. Any other
 * process reads what they hold, and what it writes goes to a layer in `stateDir`, which no other issue sees.
 */
export async function accessTo(
  caches: readonly string[],
  isolation: Isolation,
  stateDir: string | null,
  signal: AbortSignal,
): Promise<CacheAccess> {
  // It cannot put one folder in another's place. Tools then use their scratch HOME, which a kept install holds.
  if (isolation.kind === 'seatbelt') return { caches: [], standIns: [] };
  if (isolation.kind === 'none' || stateDir === null) return { caches, standIns: [] };
  const standIns = [];
  // Sorted, a folder comes before all that is inside it.
  for (const at of new Set(caches.map((cache) => trace(cache).real).toSorted()))
    standIns.push(await layerOver(at, join(cacheLayersIn(stateDir), fileNameFor(at)), isolation, signal));
  return { caches, standIns };
}

async function layerOver(
  at: string,
  own: string,
  isolation: Isolation,
  signal: AbortSignal,
): Promise<StandIn> {
  const overlay = { folder: join(own, 'changes'), at, overlay: true };
  const copy = { folder: join(own, 'copy'), at };
  if (existsSync(copy.folder)) return copy;
  await mkdir(at, { recursive: true });
  await mkdir(overlay.folder, { recursive: true, mode: 0o700 });
  // It takes bubblewrap 0.11, and some file systems refuse it.
  const argv = isolation.confine(['true'], '/', { writable: [at], readable: [], standIns: [overlay] });
  const env = { PATH: '/usr/bin:/bin' };
  if ((await runProcess({ argv, cwd: '/', env, signal, timeoutMs: PROBE_TIMEOUT_MS })).exitCode === 0)
    return overlay;

  const partial = await mkdtemp(join(own, 'partial-'));
  try {
    await execa('cp', ['-a', '--', `${at}/.`, partial], { cancelSignal: signal });
    await rename(partial, copy.folder);
  } catch (error) {
    await removeLargeFolder(partial);
    // Two readers of one workspace may begin together.
    if (!existsSync(copy.folder)) throw error;
  }
  return copy;
}
