import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageRoot } from '../../config/package-root.ts';

export const PAWL_BIN: string = join(packageRoot, 'dist', 'client', 'pawl.js');

export interface PawlProcess {
  pid: number | undefined;
  /** Resolves when the process has ended, for whatever reason. */
  exited: Promise<unknown>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export interface Launch {
  configPath: string;
  /** Where the config has it listen. */
  url: string;
  /** All of its environment. */
  env: NodeJS.ProcessEnv;
  onLine: (line: string) => void;
  signal?: AbortSignal;
}

/** Runs the real `pawl up` as a process of its own, and returns once it takes work. */
export async function launchPawl({ configPath, url, env, onLine, signal }: Launch): Promise<PawlProcess> {
  const child = spawn(process.execPath, [PAWL_BIN, 'up', '--config', configPath], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let lastLines: string[] = [];
  createInterface({ input: child.stderr }).on('line', (line) => {
    lastLines = [...lastLines.slice(-9), line];
    onLine(line);
  });
  const exited = once(child, 'close');
  // SIGTERM would wait for running agents, and SIGINT might count as a second Ctrl-C.
  const stop = async (name: NodeJS.Signals = 'SIGHUP'): Promise<void> => {
    child.kill(name);
    await exited;
  };
  const isHealthy = (): Promise<boolean> =>
    fetch(`${url}/healthz`).then(
      ({ ok }) => ok,
      () => false,
    );

  while (!(await isHealthy())) {
    if (signal?.aborted || child.exitCode !== null || child.signalCode !== null) {
      await stop();
      throw new Error(`\`pawl up\` did not start:\n${lastLines.join('\n')}`);
    }
    await sleep(100);
  }
  return { pid: child.pid, exited, stop };
}
