import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export interface Turn {
  task: string;
  subject: string;
  thread: string;
  key: string;
  prompt: string;
  env: Record<string, string>;
  /** How many turns of this task the subject had before this one. */
  index: number;
  /** False once the agent's process is gone. */
  alive: boolean;
  /** Other agents of this subject that were alive when this one began. */
  rivals: number;
  write(files: Record<string, string>): Promise<void>;
  /** A line on standard error. */
  say(line: string): Promise<void>;
  shell(command: string): Promise<{ code: number; output: string }>;
}

/** Returns the reply, or `{ exit, reply }` to fail the turn. */
export type Play = (turn: Turn) => Promise<string | { exit: number; reply: string }> | string;

/** Plays every `command` agent of one Pawl from inside the test. A process's socket tells whether it lives. */
export async function startPuppeteer(playFor: (subject: string, task: string) => Play) {
  const turns: Turn[] = [];
  const sockets = new Set<Socket>();
  const errors: unknown[] = [];

  async function serve(socket: Socket) {
    const lines = createInterface({ input: socket })
      .on('error', () => {})
      [Symbol.asyncIterator]();
    // A script whose agent was ended simply never goes on.
    const receive = async () => {
      const line = await lines.next().catch(() => ({ done: true, value: '' }));
      return line.done ? new Promise<never>(() => {}) : JSON.parse(line.value);
    };
    const ask = (order: object) => {
      socket.write(`${JSON.stringify(order)}\n`);
      return receive();
    };
    const { prompt, env } = await receive();
    const { PAWL_TASK: task, PAWL_SUBJECT: subject } = env;
    const earlier = turns.filter((other) => other.subject === subject);
    const turn: Turn = {
      task,
      subject,
      prompt,
      env,
      thread: env.PAWL_THREAD_ID,
      key: env.PAWL_TURN_KEY,
      index: earlier.filter((other) => other.task === task).length,
      rivals: earlier.filter((other) => other.alive).length,
      get alive() {
        return !socket.readableEnded && !socket.destroyed;
      },
      write: (files) => ask({ files }),
      say: (say) => ask({ say }),
      shell: (shell) => ask({ shell }),
    };
    turns.push(turn);
    const result = await playFor(subject, task)(turn);
    socket.write(`${JSON.stringify(typeof result === 'string' ? { reply: result } : result)}\n`);
  }

  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}));
    serve(socket).catch((error) => {
      errors.push(error);
      socket.write(`${JSON.stringify({ exit: 1, reply: String(error) })}\n`);
    });
  });
  // A confined agent has no loopback in common with the test, but it sees its program's folder.
  const folder = mkdtempSync(join(tmpdir(), 'pawl-puppet-'));
  const program = join(folder, 'agent.mjs');
  copyFileSync(new URL('agent.mjs', import.meta.url), program);
  await once(server.listen(join(folder, 'socket')), 'listening');
  return {
    command: [process.execPath, program],
    turns,
    /** What the scripts threw. */
    errors,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Holds an agent's script until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

export const forEver = new Promise<never>(() => {});
