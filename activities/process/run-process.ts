import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { errorCode } from '../../config/text-file.ts';
import { identify, type ProcessIdentity } from './identity.ts';
import { endOwnGroup } from './process-group.ts';

/** A daemon that left the group can hold the pipes open for ever. */
const DRAIN_MS = 2_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface ProcessRequest {
  argv: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Readonly<Record<string, string | undefined>>;
  input?: string | Uint8Array;
  signal: AbortSignal;
  timeoutMs: number;
  /** How output is decoded: `latin1` keeps every byte. The default is `utf8`. */
  encoding?: 'utf8' | 'latin1';
  /** Awaited before the input is written. Not called for a process that has already exited. */
  onStart?(identity: ProcessIdentity): Promise<void>;
  onOutput?(stream: 'stdout' | 'stderr', text: string): void;
}

export interface ProcessResult {
  outcome: 'exited' | 'timed_out' | 'missing';
  /** Null unless the process exited by itself. */
  exitCode: number | null;
  durationMs: number;
}

/**
 * Runs a program in a process group of its own. However it ends, the whole group is gone before this
 * settles. An abort throws the signal's reason.
 */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  const { argv, cwd, env, signal } = request;
  signal.throwIfAborted();
  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);

  const [program = '', ...args] = argv;
  const child = spawn(program, args, { cwd, env, detached: true });
  if (child.pid === undefined) {
    const [error]: unknown[] = await once(child, 'error');
    // Node reports a missing folder as if the program were missing.
    if (!existsSync(cwd)) throw new Error(`Cannot run ${program}: the folder ${cwd} does not exist.`);
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'EACCES') throw error;
    return { outcome: 'missing', exitCode: null, durationMs: elapsed() };
  }

  const closed = new Promise<void>((resolve) => child.once('close', () => resolve()));
  const outcome = await watch(child, child.pid, request).finally(() => end(child, closed));
  signal.throwIfAborted();
  return { outcome, exitCode: outcome === 'exited' ? child.exitCode : null, durationMs: elapsed() };
}

/** Settles when the process should be gone: it exited, ran out of time, was aborted, or a callback threw. */
async function watch(
  child: ChildProcessWithoutNullStreams,
  pid: number,
  request: ProcessRequest,
): Promise<'exited' | 'timed_out'> {
  const stop = new AbortController();
  const abort = (): void => stop.abort(request.signal.reason);
  const stopped = once(stop.signal, 'abort');
  const timer = setTimeout(() => stop.abort('timed_out'), Math.min(request.timeoutMs, LONGEST_TIMER_MS));
  request.signal.addEventListener('abort', abort);
  child.once('exit', () => stop.abort('exited'));
  // A program is free not to read its input.
  child.stdin.on('error', () => {});
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding(request.encoding ?? 'utf8').on('data', (text: string) => {
      try {
        request.onOutput?.(stream, text);
      } catch (error) {
        stop.abort(error);
      }
    });
  }

  try {
    const identity = request.onStart && (await identify(pid));
    if (identity) await request.onStart?.(identity);
    if (!stop.signal.aborted) child.stdin.end(request.input);
    await stopped;
  } finally {
    clearTimeout(timer);
    request.signal.removeEventListener('abort', abort);
  }
  const reason: unknown = stop.signal.reason;
  if (reason === 'exited' || reason === 'timed_out') return reason;
  throw reason;
}

async function end(child: ChildProcessWithoutNullStreams, closed: Promise<void>): Promise<void> {
  if (child.pid !== undefined) await endOwnGroup(child.pid);
  const timer = setTimeout(() => child.stdio.forEach((stream) => stream?.destroy()), DRAIN_MS);
  await closed;
  clearTimeout(timer);
}
