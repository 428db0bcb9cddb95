import type { Fault } from './source.ts';

/** A fault in one predicate, at an offset into its text. */
export interface PredicateFault {
  offset: number;
  kind: Fault['kind'];
  message: string;
}

export class SyntaxFault extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

export type Token = { offset: number; text: string } & (
  | { kind: 'word' | 'keyword' | 'symbol' | 'end' }
  | { kind: 'literal'; value: string | number | boolean | null }
);

export const NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_]*`;

const TOKEN = new RegExp(
  [
    String.raw`(?<skip>\s+|#.*)`,
    String.raw`(?<number>-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)(?![\p{L}\p{N}_])`,
    `(?<word>${NAME})`,
    String.raw`(?<symbol>[=!<>]=|[=<>()[\],])`,
    String.raw`(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`,
  ].join('|'),
  'uy',
);
const KEYWORDS = ['and', 'or', 'not', 'in'];
const CONSTANTS = new Map(Object.entries({ true: true, false: false, null: null }));
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };
const HABITS: Record<string, string> = { '&': 'AND', '|': 'OR', '!': 'NOT', '“': '"', '”': '"', '‘': "'" };

/** A keyword's text is in lower case. A comment runs from # to the end of its line. */
export function tokenize(source: string): Token[] {
  const pattern = new RegExp(TOKEN);
  const tokens: Token[] = [];
  for (let offset = 0; offset < source.length; offset = pattern.lastIndex) {
    const match = pattern.exec(source);
    if (!match?.groups) throw new SyntaxFault(offset, unreadable(source.slice(offset)));
    if (match.groups.skip === undefined) tokens.push(tokenOf(match[0], match.groups, offset));
  }
  return tokens;
}

export function isReserved(name: string): boolean {
  return KEYWORDS.includes(name.toLowerCase()) || CONSTANTS.has(name.toLowerCase());
}

function tokenOf(text: string, groups: Record<string, string | undefined>, offset: number): Token {
  if (groups.symbol) return { kind: 'symbol', text, offset };
  if (groups.string) return { kind: 'literal', value: unquote(text), text, offset };
  if (groups.number) {
    if (!Number.isFinite(Number(text))) throw new SyntaxFault(offset, 'This number is too large.');
    return { kind: 'literal', value: Number(text), text, offset };
  }
  const lower = text.toLowerCase();
  const value = CONSTANTS.get(lower);
  if (value !== undefined) return { kind: 'literal', value, text, offset };
  return KEYWORDS.includes(lower) ? { kind: 'keyword', text: lower, offset } : { kind: 'word', text, offset };
}

function unquote(text: string): string {
  return text
    .slice(1, -1)
    .replaceAll(/\\(u[\da-fA-F]{4}|.)/g, (_, escape: string) =>
      escape.length > 1 ? String.fromCharCode(parseInt(escape.slice(1), 16)) : (ESCAPES[escape] ?? escape),
    );
}

function unreadable(rest: string): string {
  const [first = ''] = rest;
  if (first === '"' || first === "'") return `This string has no closing ${first}.`;
  if (/\d/.test(first)) return 'This is not a number. Put quotes around it if it is text.';
  const habit = HABITS[first];
  return `Unexpected ${JSON.stringify(first)}.${habit ? ` Write ${habit} instead.` : ''}`;
}
