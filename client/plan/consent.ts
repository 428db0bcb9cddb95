import { InputError } from '../../config/input-error.ts';
import type { Ask } from '../runs/question.ts';

/** Returns only if there are no commands, or the user agrees to them. */
export async function requireConsent(commands: readonly string[], ask?: Ask): Promise<void> {
  if (commands.length === 0) return;
  // Quoted, so that no control character can hide a part of what is to run.
  const list = commands.map((command) => `  ${JSON.stringify(command)}`).join('\n');
  const warning = `A model wrote these verify commands, and there is no isolation to run them in:\n${list}`;
  if (await ask?.(`${warning}\nRun them with all your rights?`)) return;
  throw new InputError(`${warning}\nNothing was run. Read them, and pass --trust-plan if you agree.`);
}
