import { z } from 'zod';
import { processTable } from './process-table.ts';

/** Names one process for good: a pid alone is given to another process sooner or later. */
export const processIdentitySchema = z.object({
  // To `kill`, the groups 0 and 1 mean "my own" and "everyone".
  pid: z.int().min(2),
  started: z.string(),
  boot: z.string(),
});
export type ProcessIdentity = z.infer<typeof processIdentitySchema>;

/** Null when no such process is running. */
export async function identify(pid: number): Promise<ProcessIdentity | null> {
  const [entry] = await processTable.list(pid);
  if (entry === undefined || entry.zombie) return null;
  return { pid, started: entry.started, boot: await processTable.boot() };
}

export async function isRunning(identity: ProcessIdentity): Promise<boolean> {
  const now = await identify(identity.pid);
  return now?.started === identity.started && now.boot === identity.boot;
}

/** For a claim on something. Its holder is only looked up, never signalled, and in a container may be process 1. */
export const holderSchema = processIdentitySchema.extend({ pid: z.int().min(1) });

export async function identifySelf(): Promise<ProcessIdentity> {
  const self = await identify(process.pid);
  if (!self) throw new Error('Pawl cannot find its own process in the process table.');
  return self;
}
