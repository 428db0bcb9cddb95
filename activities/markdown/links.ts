import { blocksIn, type Node, textOf, urlOf } from './tree.ts';

export interface Link {
  url: string;
  /** Its words, or an image's description. Empty for a bare URL. */
  label: string;
}

const BARE_URL = /https?:\/\/[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?]/gi;

/** Every link, image and bare URL, in order. Those in code are examples, and are left out. */
export function linksIn(markdown: string): Link[] {
  return blocksIn(markdown).flatMap(linksOf);
}

function linksOf(node: Node): Link[] {
  const inner = node.type === 'image' ? [] : node.children.flatMap(linksOf);
  const url = urlOf(node);
  if (url !== null) return [{ url, label: textOf(node) === url ? '' : textOf(node) }, ...inner];
  if (node.type !== 'text' && !node.type.startsWith('html')) return inner;
  return (textOf(node).match(BARE_URL) ?? []).map((bare) => ({ url: bare, label: '' }));
}
