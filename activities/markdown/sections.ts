import { blocksIn, type Node, textOf, urlOf } from './tree.ts';

/** A line of a document as a reader sees it, without its Markdown. */
interface Line {
  text: string;
  kind: 'heading' | 'text' | 'code';
}

/**
 * The lines under a title, which may be a heading, a line of its own, or the start of a line before a colon.
 * Null if there is no such title. Linear rewrites the Markdown that it is given, so the tree is read, not the text.
 */
export function sectionOf(markdown: string, title: RegExp): string[] | null {
  const lines = blocksIn(markdown).flatMap(linesOf);
  const titled = new RegExp(String.raw`^[\W\d]*(?:${title.source})\s*(?:[:：]\s*(?<rest>.*))?$`, 'i');
  const start = lines.findIndex(({ text, kind }) => kind !== 'code' && titled.test(text));
  if (start === -1) return null;
  const rest = titled.exec(lines[start]?.text ?? '')?.groups?.rest;
  if (rest) return [rest];
  const end = lines.findIndex(({ kind }, index) => index > start && kind === 'heading');
  return lines.slice(start + 1, end === -1 ? undefined : end).map(({ text }) => text);
}

function linesOf(node: Node): Line[] {
  const split = (text: string, kind: Line['kind']): Line[] =>
    text
      .split('\n')
      .map((line) => ({ text: line.trim(), kind }))
      .filter((line) => line.text !== '');
  if (node.type === 'heading') return split(textOf(node), 'heading');
  if (node.type === 'fence' || node.type === 'code_block') return split(textOf(node), 'code');
  if (node.type === 'paragraph') return split(inlineText(node), 'text');
  return node.children.flatMap(linesOf);
}

/** A link reads as its words and then its target. */
function inlineText(node: Node): string {
  if (node.type === 'html_inline') return '';
  if (node.type === 'link') return `${textOf(node)} ${urlOf(node)}`;
  return node.children.length > 0 ? node.children.map(inlineText).join('') : textOf(node);
}
