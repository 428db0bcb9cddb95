import type { Language } from './languages.ts';

/** A test or a suite, as offsets into its file. */
export interface Block {
  name: string;
  /** Where its annotations start. */
  top: number;
  start: number;
  body: number;
  end: number;
}

const MAX_HEAD = 400;

export function blocksOf(
  head: RegExp,
  { code, bare }: { code: string; bare: string },
  extent: Language['extent'],
): Block[] {
  return [...bare.matchAll(head)].map((match) => {
    const start = match.index;
    const { from, body, end } = EXTENTS[extent](bare, start + match[0].length);
    const title = /(['"`])((?:\\.|(?!\1).)*)\1/.exec(code.slice(from, Math.min(end, from + MAX_HEAD)));
    const top = extent === 'call' ? start : annotationsAbove(bare, start);
    return { name: match[1] ?? title?.[2] ?? '', top, start, body, end };
  });
}

/** The offset just after the bracket that closes the one at `open`. */
export function closing(bare: string, open: number): number {
  let depth = 0;
  for (let at = open; at < bare.length; at++) {
    const char = bare.charAt(at);
    if ('([{'.includes(char)) depth++;
    else if (')]}'.includes(char) && --depth <= 0) return at + 1;
  }
  return bare.length;
}

type Extent = (bare: string, from: number) => { from: number; body: number; end: number };

const EXTENTS: Readonly<Record<Language['extent'], Extent>> = {
  call(bare, first) {
    // In `test.each(table)(name, body)`, the test is the second call.
    const afterFirst = bare[first] === '`' ? bare.indexOf('`', first + 1) + 1 : closing(bare, first);
    const from = bare[afterFirst] === '(' ? afterFirst : first;
    const end = closing(bare, from);
    const callback = bare.slice(from, end).search(/=>|\bfunction\b/);
    return { from, body: callback < 0 ? end : from + callback, end };
  },
  braces(bare, from) {
    const open = bare.indexOf('{', from);
    return open < 0 ? { from, body: from, end: from } : { from, body: open, end: closing(bare, open) };
  },
  indent(bare, from) {
    const line = bare.slice(bare.lastIndexOf('\n', from - 1) + 1, from);
    const dedent = new RegExp(`\\n[ \\t]{0,${line.search(/\S/)}}[^\\s)]`, 'g');
    dedent.lastIndex = from;
    const end = dedent.exec(bare)?.index ?? bare.length;
    const lineEnd = bare.indexOf('\n', from);
    return { from, body: lineEnd < 0 ? end : Math.min(lineEnd, end), end };
  },
};

function annotationsAbove(bare: string, start: number): number {
  const lineStart = bare.lastIndexOf('\n', start) + 1;
  const above = bare.slice(Math.max(0, lineStart - 5 * MAX_HEAD), lineStart);
  let [top, at, depth] = [lineStart, lineStart, 0];
  for (const line of above.split('\n').slice(0, -1).toReversed()) {
    at -= line.length + 1;
    depth += line.split(')').length - line.split('(').length;
    if (depth > 0) continue;
    if (!/^\s*(@|#\[)/.test(line)) break;
    top = at;
  }
  return top;
}
