import { createInterface } from 'node:readline/promises';

/** Null if there is nobody to ask, or they leave with Ctrl-C or Ctrl-D. */
export type Ask = (question: string) => Promise<boolean | null>;

export function isOnTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

export async function askYesOrNo(question: string): ReturnType<Ask> {
  if (!isOnTerminal()) return null;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const left = new AbortController();
  terminal.once('close', () => left.abort());
  try {
    return /^y(es)?$/i.test((await terminal.question(`${question} [y/N] `, { signal: left.signal })).trim());
  } catch {
    return null;
  } finally {
    terminal.close();
  }
}
