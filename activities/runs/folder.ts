import { join } from 'node:path';

export function runsFolder(dataDir: string): string {
  return join(dataDir, 'runs');
}

/** What Pawl keeps of every run: its owner, its report and its events. */
export function recordFolder(dataDir: string, runId: string): string {
  return join(runsFolder(dataDir), runId);
}

/** For the files of this kind of run. Isolation hides it from agents, with the rest of the data folder. */
export function runFolder(dataDir: string, runId: string): string {
  return join(recordFolder(dataDir, runId), 'files');
}
