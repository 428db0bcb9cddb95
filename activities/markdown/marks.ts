import { tokensIn } from './tree.ts';

/** The text on both sides of the first line that starts `WORD:`. A line of code does not count. */
export function splitAtMark(markdown: string, word: string): { before: string; after: string } | null {
  if (!markdown.includes(word)) return null;
  // Models like to set the word in bold, or as a heading.
  const mark = new RegExp(
    String.raw`^ {0,3}(?:#+ +)?(?:${word}:|\*\*${word}(?::\*\*|\*\*:)|(\*\*)${word}:)\s*`,
  );
  const lines = markdown.split(/\r\n?|\n/);
  const isCode = lines.map(() => false);
  for (const { type, map } of tokensIn(markdown)) if (type === 'fence' && map) isCode.fill(true, ...map);
  const at = lines.findIndex((line, index) => !isCode[index] && mark.test(line));
  if (at < 0) return null;
  const after = lines.slice(at).join('\n').replace(mark, '$1');
  return { before: lines.slice(0, at).join('\n').trim(), after: after.trim() };
}
