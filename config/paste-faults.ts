import { type Document, visit } from 'yaml';

const FENCE = /^(?:```|~~~)/m;
/** A space that YAML takes for a letter, where a line's structure needs a real one. */
const FALSE_SPACE = /^[ -]*(?:\w[\w-]*: *)?[^\P{Space_Separator} ]/gmu;

/** What a copy from a web page or a chat leaves behind. Neither shows as its cause, and a false space can misread in silence. */
export function pasteFault(source: string, document: Document): { offset: number; message: string } | null {
  const fence = document.errors.length > 0 ? FENCE.exec(source) : null;
  if (fence)
    return { offset: fence.index, message: 'This is a Markdown fence, not YAML. Remove it and its twin.' };

  const spaces = [...source.matchAll(FALSE_SPACE)].map((found) => found.index + found[0].length - 1);
  if (spaces.length === 0) return null;
  const prose = proseIn(document);
  const offset = spaces.find((at) => !prose.some(([start, end]) => start <= at && at < end));
  if (offset === undefined) return null;
  const code = source.charCodeAt(offset).toString(16).toUpperCase().padStart(4, '0');
  return {
    offset,
    message: `This is a no-break or other special space (U+${code}), which YAML reads as a letter. Type a plain space.`,
  };
}

/** Quoted text and blocks of text may hold any character. */
function proseIn(document: Document): [start: number, end: number][] {
  const ranges: [number, number][] = [];
  visit(document, {
    Scalar(_key, { type, range }) {
      if (range && type !== 'PLAIN') ranges.push([range[0], range[1]]);
    },
  });
  return ranges;
}
