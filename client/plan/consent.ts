import { createInterface } from 'node:readline/promises';
import { InputError } from '../../config/input-error.ts';

/** Returns only if there are no commands, or the user agrees to them. */
export async function requireConsent(
  commands: readonly string[],
  ask?: (question: string) => Promise<boolean>,
): Promise<void> {
  if (commands.length === 0) return;
  // Quoted, so that no control character can hide a part of what is to run.
  const list = commands.map((command) => `  ${JSON.stringify(command)}`).join('\n');
  const warning = `A model wrote these verify commands, and there is no isolation to run them in:\n${list}`;
  if (await ask?.(`${warning}\nRun them with all your rights?`)) return;
  throw new InputError(`${warning}\nNothing was run. Read them, and pass --trust-plan if you agree.`);
}

/** Without a terminal the answer is no. */
export async function askAtTerminal(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    // Ctrl-C and Ctrl-D close the prompt, which is a no.
    const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
    const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
    return /^y(es)?$/i.test(answer.trim());
  } finally {
    terminal.close();
  }
}
