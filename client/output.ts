import Table from 'cli-table3';
import pc from 'picocolors';

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Progress goes to standard error, which leaves standard output to the result. */
export function progress(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Text from an issue or an agent must not steer the terminal. */
export function plain(text: string): string {
  return text.replaceAll(/[^\P{Control}\n\t]/gu, '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

const NO_LINES = Object.fromEntries(
  ['top', 'top-mid', 'top-left', 'top-right', 'bottom', 'bottom-mid', 'bottom-left', 'bottom-right']
    .concat(['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'])
    .map((line) => [line, '']),
);

export function table(head: readonly string[], rows: readonly string[][]): string {
  const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 2 };
  const result = new Table({ head: head.map((title) => pc.bold(title)), chars: NO_LINES, style });
  result.push(...rows.map((row) => row.map(plain)));
  return result.toString().replaceAll(/ +$/gm, '');
}

export type Fact = [name: string, value: string | number | null];

/** One line for each fact that is known. */
export function facts(rows: readonly Fact[]): string {
  return table(
    [],
    rows.flatMap(([name, value]) => (value === null ? [] : [[name, String(value)]])),
  );
}
