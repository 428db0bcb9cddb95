// Runs the built `pawl` once for each order, so that its modules are loaded only once.
// After each command both streams get a NUL, and standard output then the exit code and another NUL.
import { randomUUID } from 'node:crypto';
import { on } from 'node:events';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const program = new URL('../../dist/client/pawl.js', import.meta.url);

// Temporal adds a listener for each worker that runs workflows in this thread.
process.setMaxListeners(0);

for await (const [{ args, cwd, env }] of on(process, 'message')) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, 'pawl', ...args];

  // Under a new query this one module runs again, and all that it imports stays loaded.
  await import(`${program.href}?${randomUUID()}`);

  for (const signal of SIGNALS) process.removeAllListeners(signal);
  process.stdout.removeAllListeners('error');
  process.stderr.write('\0');
  process.stdout.write(`\0${process.exitCode ?? 0}\0`);
  process.exitCode = undefined;
}
