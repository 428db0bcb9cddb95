import { type ChildProcess, fork } from 'node:child_process';
import { addAbortListener } from 'node:events';
import { join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';
import { transient } from '../failures.ts';
import { endOwnGroup } from './process-group.ts';
import { type ProcessRequest, type ProcessResult, runProcess } from './run-process.ts';

const MAIN = join(packageRoot, 'dist', 'activities', 'process', 'launcher-main.js');
const IDLE_MS = 10_000;

type Program = Pick<ProcessRequest, 'argv' | 'cwd' | 'env' | 'input' | 'timeoutMs'>;

export type Order = { id: number; do: 'run'; program: Program } | { id: number; do: 'stop' };

export interface Answer {
  id: number;
  hasStarted: boolean;
  exitCode: number | null;
  /** One character per byte. */
  stdout: string;
  stderr: string;
}

/** Null if the launcher died with the program in hand. */
type Reply = Answer | { hasStarted: false } | null;

/**
 * Starts programs from a small process of its own. Node forks to start one, which stalls the caller for longer the
 * more memory it holds: a busy worker spent nearly half its time so. The process lives only while it is in use.
 */
export class Launcher {
  #child: ChildProcess | null = null;
  #idle: NodeJS.Timeout | undefined;
  #lastId = 0;
  readonly #waiting = new Map<number, (answer: Reply) => void>();

  /** Like `runProcess` in `latin1`, for a short program that starts no other. Its output comes at the end. */
  async run(request: ProcessRequest): Promise<Omit<ProcessResult, 'durationMs'>> {
    const { argv, cwd, env, input, timeoutMs, signal } = request;
    signal.throwIfAborted();
    const answer = await this.#ask({ argv, cwd, env, input, timeoutMs }, signal);
    signal.throwIfAborted();
    if (answer === null) throw transient(`The process that runs ${argv[0]} for Pawl was killed.`);
    // `runProcess` needs no launcher, and knows the reasons why a program does not start.
    if (!answer.hasStarted) return runProcess(request);
    request.onOutput?.('stdout', answer.stdout);
    request.onOutput?.('stderr', answer.stderr);
    return { outcome: 'exited', exitCode: answer.exitCode };
  }

  async #ask(program: Program, signal: AbortSignal): Promise<Reply> {
    clearTimeout(this.#idle);
    const child = (this.#child ??= this.#start());
    const id = ++this.#lastId;
    // A send fails only if the process has died, and that is answered for below.
    const send = (order: Order): boolean => child.connected && child.send(order, () => {});
    const answered = new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    const stopping = addAbortListener(signal, () => send({ id, do: 'stop' }));
    child.ref();
    send({ id, do: 'run', program });
    const answer = await answered;
    stopping[Symbol.dispose]();
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) this.#rest();
    return answer;
  }

  #start(): ChildProcess {
    // Detached, or Ctrl-C would reach its programs before Pawl has decided to stop them.
    const child = fork(MAIN, {
      env: {},
      execArgv: [],
      cwd: '/',
      stdio: 'ignore',
      detached: true,
      serialization: 'advanced',
    });
    let wasReady = false;
    const ended = async (): Promise<void> => {
      if (this.#child !== child) return;
      this.#child = null;
      const left = [...this.#waiting.values()];
      // Its programs outlive it, and a retry must not find one still at work.
      if (child.pid !== undefined) await endOwnGroup(child.pid).catch(() => {});
      for (const answer of left) answer(wasReady ? null : { hasStarted: false });
    };
    child.on('message', (message: Answer | 'ready') => {
      if (message === 'ready') wasReady = true;
      else this.#waiting.get(message.id)?.(message);
    });
    for (const event of ['exit', 'error']) child.on(event, () => void ended());
    child.channel?.unref();
    return child;
  }

  #rest(): void {
    const child = this.#child;
    child?.unref();
    this.#idle = setTimeout(() => {
      this.#child = null;
      if (child?.connected) child.disconnect();
    }, IDLE_MS).unref();
  }
}
