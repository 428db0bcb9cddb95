import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString } from 'mdast-util-to-string';

export interface Link {
  url: string;
  /** Its words, or an image's description. Empty for a bare URL. */
  label: string;
}

const BARE_URL = /https?:\/\/[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?]/gi;

/** Every link, image and bare URL, in order. Those in code are examples, and are left out. */
export function linksIn(markdown: string): Link[] {
  return linksOf(fromMarkdown(markdown));
}

function linksOf(node: Nodes): Link[] {
  const inner = 'children' in node ? node.children.flatMap(linksOf) : [];
  if ('url' in node) {
    const label = toString(node);
    return [{ url: node.url, label: label === node.url ? '' : label }, ...inner];
  }
  if (node.type !== 'text' && node.type !== 'html') return inner;
  return (node.value.match(BARE_URL) ?? []).map((url) => ({ url, label: '' }));
}
