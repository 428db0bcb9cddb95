import { interruption } from '../interruption.ts';
import type { RunRequest } from './execute.ts';
import { printEvent } from './progress.ts';

/** Executes a run for a command: with its progress shown, until its end or Ctrl-C. */
export async function followRun<R>(request: Omit<RunRequest, 'onEvent' | 'signal'>): Promise<R> {
  // Temporal's native core is slow to load, and a refusal, a scan or a dry run does not need it.
  const { executeRun } = await import('./execute.ts');
  return executeRun<R>({ ...request, onEvent: printEvent, signal: interruption() });
}
