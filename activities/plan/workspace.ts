import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../config/load.ts';
import { trace } from '../process/real-path.ts';
import { removeFolder } from '../workspace/folders.ts';
import { type Destination, obstacleTo } from './files/place.ts';
import { copySnapshot, type Source } from './files/snapshot.ts';
import { claimsOf, type Fault, nameProblem } from './format/faults.ts';
import type { Plan } from './format/schema.ts';

/** The user's folder, without Pawl's data and secrets, and without the files that `hidden` names. */
export function sourceOf(config: Config, root: string, hidden: readonly string[] = []): Source {
  const left = new Set([config.dataDir, config.envFile].map((path) => trace(path).real));
  for (const name of hidden) left.add(join(root, name));
  return { root, leavesOut: (path) => left.has(path) };
}

export function destinationOf(
  { dataDir, envFile, file }: Config,
  rules: Omit<Destination, 'reserved'>,
): Destination {
  return { ...rules, reserved: [dataDir, envFile, file].map((path) => trace(path).real) };
}

/** The plan's files that could not be put in the workspace as it stands. */
export function* obstaclesTo(plan: Plan, destination: Destination): Generator<Fault> {
  for (const { task, name, path } of claimsOf(plan.tasks)) {
    // A bad name has been told already.
    const obstacle = nameProblem(name) === null ? obstacleTo(destination, name) : null;
    if (obstacle !== null) yield { path, message: `The file "${name}" of task "${task.id}" ${obstacle}.` };
  }
}

/** Makes `folder` a copy of the source, or an empty folder, unless it exists. It never exists half made. */
export async function ensureCopy(source: Source | null, folder: string, signal: AbortSignal): Promise<void> {
  if (existsSync(folder)) return;
  const unfinished = `${folder}.new`;
  await removeFolder(unfinished);
  await mkdir(unfinished, { recursive: true, mode: 0o700 });
  if (source !== null) await copySnapshot(source, unfinished, signal);
  await rename(unfinished, folder);
}
