import { devNull } from 'node:os';
import { execa } from 'execa';

/** The user's own git config, credential helpers and proxies have no say in the sandbox. */
export function gitEnvironment(extra: Record<string, string> = {}): Record<string, string> {
  return {
    PATH: process.env.PATH ?? '',
    LC_ALL: 'C',
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    ...extra,
  };
}

export interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  /** Keeps the final newline, for the content of a file. */
  verbatim?: boolean;
}

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { stdout } = await execa('git', args, {
    cwd,
    env: gitEnvironment(options.env),
    extendEnv: false,
    input: options.input ?? '',
    stripFinalNewline: !options.verbatim,
  });
  return stdout;
}

/** For commands whose failure is an answer: no such object, or a conflict. */
export function gitOrNull(cwd: string, args: string[], options?: GitOptions): Promise<string | null> {
  return git(cwd, args, options).catch((error: { exitCode?: number }) => {
    if (error.exitCode === 1 || error.exitCode === 128) return null;
    throw error;
  });
}

export function identity(role: 'AUTHOR' | 'COMMITTER', name: string): Record<string, string> {
  return { [`GIT_${role}_NAME`]: name, [`GIT_${role}_EMAIL`]: `${name.toLowerCase()}@sandbox.invalid` };
}
