import type { Redactor } from '../secrets/redactor.ts';
import { startOf } from './excerpt.ts';
import type { Happening } from './transcript.ts';

const MAX_LINE = 160;
const TELLING_FIELDS = ['command', 'pattern', 'file_path', 'path'];

/** One redacted line on what the agent is doing, or null if the happening shows nothing of that. */
export function activityLine(happening: Happening, redactor: Redactor): string | null {
  const linesOf = (text: string): string[] =>
    redactor
      .redact(text)
      .split(/[\r\n]/)
      .map((line) => line.trim())
      .filter(Boolean);
  let line: string | undefined;
  if (happening.type === 'assistant') [line] = linesOf(happening.text);
  if (happening.type === 'stderr') line = linesOf(happening.text).at(-1);
  if (happening.type === 'tool_call') [line] = linesOf(`${happening.tool} ${gistOf(happening.text).trim()}`);
  return line === undefined ? null : startOf(line, MAX_LINE);
}

function gistOf(input: string): string {
  try {
    const fields = new Map<string, unknown>(Object.entries(JSON.parse(input)));
    return TELLING_FIELDS.map((name) => fields.get(name)).find((value) => typeof value === 'string') ?? '';
  } catch {
    return input;
  }
}
