/** Both count from 1. A tab is one column. */
export interface Place {
  line: number;
  column: number;
}

/** A piece of a file, and where it starts. */
export interface Piece extends Place {
  text: string;
}

export interface Fault extends Place {
  kind:
    | 'syntax'
    | 'unknown_name'
    | 'repeated_name'
    | 'type_mismatch'
    | 'missing_order'
    | 'repeated_order'
    | 'unlisted_state'
    | 'unreachable_state'
    | 'impossible_transition';
  message: string;
}

export function faultAt({ line, column }: Place, kind: Fault['kind'], message: string): Fault {
  return { line, column, kind, message };
}

/** The lines that say something, each without its indentation and its comment. */
export function linesOf(source: string): Piece[] {
  return source
    .split('\n')
    .map((text, index) => trim({ text: text.slice(0, commentStart(text)), line: index + 1, column: 1 }))
    .filter(({ text }) => text !== '');
}

export function slice({ text, line, column }: Piece, start: number, end?: number): Piece {
  return trim({ text: text.slice(start, end), line, column: column + start });
}

/** The pattern's named groups that matched, each in its place. The pattern needs the `d` flag. */
export function match(piece: Piece, pattern: RegExp): Partial<Record<string, Piece>> | null {
  const found = pattern.exec(piece.text);
  if (!found) return null;
  const groups = Object.entries<[number, number] | undefined>(found.indices?.groups ?? {});
  return Object.fromEntries(groups.flatMap(([name, span]) => (span ? [[name, slice(piece, ...span)]] : [])));
}

function trim({ text, line, column }: Piece): Piece {
  return { text: text.trim(), line, column: column + text.length - text.trimStart().length };
}

function commentStart(text: string): number {
  let quote: string | null = null;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (quote === null && character === '#') return index;
    if (quote === null && (character === '"' || character === "'")) quote = character;
    else if (character === quote) quote = null;
    else if (quote !== null && character === '\\') index++;
  }
  return text.length;
}
