import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../../config/load.ts';

/** Git's answer about a folder of the user's. Null if it refuses, as it does outside a repo. */
export async function askGit(folder: string, env: Environment, ...args: string[]): Promise<string | null> {
  const options = { cwd: folder, env: { PATH: env.PATH, HOME: env.HOME }, extendEnv: false, reject: false };
  const { failed, stdout } = await execa('git', ['-c', 'core.fsmonitor=false', ...args], options);
  return failed ? null : stdout;
}

export async function isTracked(file: string, env: Environment): Promise<boolean> {
  return Boolean(await askGit(dirname(file), env, 'ls-files', '--', basename(file)));
}

/** Whether `git add` of its folder would take it. */
export async function isUnignored(file: string, env: Environment): Promise<boolean> {
  return Boolean(
    await askGit(dirname(file), env, 'ls-files', '--others', '--exclude-standard', '--', basename(file)),
  );
}

/** True also if there is no such file. */
export async function isPrivate(file: string): Promise<boolean> {
  const found = await stat(file).catch(() => null);
  return found === null || (found.mode & 0o077) === 0;
}
