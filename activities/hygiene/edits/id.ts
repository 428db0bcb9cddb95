import { sha256 } from '../../storage/stable-id.ts';
import { linesOf } from '../scan/doc.ts';
import type { Edit } from './proposal.ts';
import { affectedText } from './splice.ts';

/** The same edit of the same text keeps its id, even when lines above it come and go. */
export function idOf(path: string, text: string, edit: Edit): string {
  const occurrence = edit.anchor ? occurrenceOf(text, edit.anchor.start_line) : 0;
  return sha256(JSON.stringify([path, edit.kind, affectedText(text, edit), occurrence, edit.text])).slice(
    0,
    12,
  );
}

/** How many lines above read the same as this one. */
function occurrenceOf(text: string, line: number): number {
  const lines = linesOf(text).slice(0, line);
  return lines.filter((earlier) => earlier === lines.at(-1)).length - 1;
}
