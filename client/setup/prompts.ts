import * as clack from '@clack/prompts';
import { plain } from '../output.ts';

export interface Choice {
  value: string;
  label?: string;
  hint?: string;
}

/** A person who can be asked. Each question throws if they give up. */
export interface Prompts {
  say(text: string): void;
  warn(text: string): void;
  show(title: string, lines: readonly string[]): void;
  /** May be empty only if `optional`. */
  secret(message: string, optional?: boolean): Promise<string>;
  /** `faultOf` tells what is wrong with an answer. */
  text(message: string, initial: string, faultOf?: (answer: string) => string | undefined): Promise<string>;
  one(message: string, choices: Choice[], initial?: string): Promise<string>;
  some(message: string, choices: Choice[], initial: string[], required: boolean): Promise<string[]>;
  confirm(message: string): Promise<boolean>;
  end(text: string): void;
}

const ROWS = 14;

/** Null without a terminal. The form is drawn on standard error. */
export function terminalPrompts(): Prompts | null {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return null;
  const to = { output: process.stderr };
  const listOf = (
    message: string,
    choices: Choice[],
  ): { message: string; options: Choice[]; maxItems: number } => ({
    ...to,
    message,
    options: choices.map(({ value, label = value, hint }) => ({
      value,
      label: plain(label),
      hint: hint && plain(hint),
    })),
    maxItems: ROWS,
  });
  clack.intro('pawl init', to);
  return {
    say: (text) => clack.log.info(plain(text), to),
    warn: (text) => clack.log.warn(plain(text), to),
    show: (title, lines) => clack.note(plain(lines.join('\n')), title, to),
    async secret(message, optional) {
      const validate = (answer = ''): string | undefined =>
        optional || answer.trim() ? undefined : 'Paste it here.';
      return ((await answered(clack.password({ ...to, message, validate }))) ?? '').trim();
    },
    async text(message, initialValue, faultOf) {
      const validate = (answer = ''): string | undefined => faultOf?.(answer.trim());
      return (await answered(clack.text({ ...to, message, initialValue, validate }))).trim();
    },
    one: (message, choices, initialValue) =>
      answered(
        (choices.length > ROWS ? clack.autocomplete : clack.select)({
          ...listOf(message, choices),
          initialValue,
        }),
      ),
    some: (message, choices, initialValues, required) =>
      answered(
        (choices.length > ROWS ? clack.autocompleteMultiselect : clack.multiselect)({
          ...listOf(message, choices),
          initialValues,
          required,
        }),
      ),
    confirm: (message) => answered(clack.confirm({ ...to, message })),
    end: (text) => clack.outro(text, to),
  };
}

async function answered<T>(question: Promise<T | typeof clack.CANCEL_SYMBOL>): Promise<T> {
  const answer = await question;
  if (clack.isCancel(answer)) throw new Error('Stopped. Nothing was changed.');
  return answer;
}
