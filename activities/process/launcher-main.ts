// The launcher's own process. It imports nothing of Pawl's, since being small is all that it is for.
import { type ChildProcess, execFile } from 'node:child_process';
import type { Answer, Order } from './launcher.ts';

const running = new Map<number, ChildProcess>();

process.send?.('ready', () => {});

process.on('message', (order: Order) => {
  const { id } = order;
  if (order.do === 'stop') return void running.get(id)?.kill();
  const { argv, input, cwd, env, timeoutMs } = order.program;
  const [program = '', ...args] = argv;
  const answer = (result: Omit<Answer, 'id'>): void => {
    running.delete(id);
    // With the worker gone there is nobody to tell, and this process ends with its last program.
    process.send?.({ id, ...result }, () => {});
  };
  try {
    const options = { cwd, env, timeout: timeoutMs, encoding: 'latin1', maxBuffer: Infinity } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      answer({
        exitCode: error?.killed ? null : child.exitCode,
        stdout,
        stderr,
        hasStarted: child.pid !== undefined,
      }),
    );
    running.set(id, child);
    // A program is free not to read its input.
    child.stdin?.on('error', () => {}).end(input);
  } catch {
    answer({ exitCode: null, stdout: '', stderr: '', hasStarted: false });
  }
});
