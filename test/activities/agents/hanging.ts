import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { identify } from '../../../activities/process/identity.ts';
import type { site } from './site.ts';

type Site = Awaited<ReturnType<typeof site>>;

export const HANG = 'echo $$ > starting; mv starting pid; sleep 300';
/** The first try edits and hangs. A later one tells whether the first is still at work. */
export const HANG_ONCE = `
if [ -f pid ]; then
  command -v ps > /dev/null || echo This test needs ps.
  case "$(ps -o stat= -p "$(cat pid)")" in *[RSD]*) echo crowded;; *) echo alone;; esac
else echo first >> edits; ${HANG}; fi`;

export const alive = async (pawl: Site) => (await identify(Number(pawl.read('pid')))) !== null;

export async function workerInMidTurn(pawl: Site, key: string) {
  const { dataDir, env, settings } = pawl;
  const setup = { dataDir, env, settings, request: pawl.request('', { key }), prompt: HANG_ONCE };
  const program = fileURLToPath(new URL('doomed-worker.mjs', import.meta.url));
  const worker = spawn(process.execPath, [program, JSON.stringify(setup)], {
    env: { PATH: process.env.PATH, HOME: pawl.root },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(worker, 'exit');
  const kill = () => (worker.kill('SIGKILL'), exited);
  pawl.afterwards(kill);
  await pawl.appears('pid');
  return { kill };
}
