import { asWritten } from './defuse.ts';
import { blocksIn, type Node } from './tree.ts';

/** Whom a comment speaks to, and what it tells Pawl. `unclear_merge` has the words, but not as an order of their own. */
export type Address = 'merge' | 'unclear_merge' | 'stop' | 'build' | 'feedback' | 'someone_else' | 'nobody';

/** Stands for code, an image or a tag, so that the text around one does not read as a whole line. */
const GAP = '\uFFFC';
const QUOTED = ['blockquote', 'fence', 'code_block', 'code_inline', 'image', 'html_block', 'html_inline'];

/** Linear writes a mention of an app as the link to its profile. */
const PROFILE = /<?https?:\/\/\S+?\/profiles\/(?=[\w-])/g;
const ANYONE = /(?<![\w/@"'“‘«~-])@[\w-]/;
const PAWL = /(?<![\w/@"'“‘«~-])@pawl(?![\w/-]|\.\w)/gi;
const ORDER = String.raw`@pawl[,:]? +(?:please +)?(merge|stop|build)(?: +(?:it|this|now))?(?:,? +please)?`;
const AS_SENTENCE = new RegExp(String.raw`(?:^|[.!] +)${ORDER} *[.!]* *$`, 'im');
const AT_CLAUSE_END = new RegExp(String.raw`${ORDER} *(?:[.,!?${GAP}]|$)`, 'im');

/** Only the writer's own prose counts: nothing in a quotation, in quotes or in code. */
export function addressIn(markdown: string): Address {
  if (!/@|\/profiles\//.test(markdown)) return 'nobody';
  const blocks = blocksIn(asWritten(markdown));
  const prose = blocks.map(proseOf).join('\n').replaceAll(PROFILE, '@');
  const mentions = prose.match(PAWL)?.length ?? 0;
  if (mentions === 0) return ANYONE.test(prose) ? 'someone_else' : 'nobody';
  if (mentions > 1) return 'feedback';
  const order = AS_SENTENCE.exec(prose)?.[1]?.toLowerCase() as 'merge' | 'stop' | 'build' | undefined;
  // Tags can quote or hide what lies between them.
  if (order && (order === 'stop' || !blocks.some(hasHtml))) return order;
  const loose = AT_CLAUSE_END.exec(prose)?.[1]?.toLowerCase();
  if (loose === 'merge') return 'unclear_merge';
  return loose === 'stop' && /^@pawl/i.test(prose) ? 'stop' : 'feedback';
}

/** It is an order to Pawl itself, and so no feedback for the Builder. */
export function isOrder(markdown: string): boolean {
  return ['merge', 'unclear_merge', 'stop'].includes(addressIn(markdown));
}

function proseOf({ type, token, children }: Node): string {
  if (QUOTED.includes(type)) return GAP;
  if (type.endsWith('break')) return '\n';
  if (type === 'text') return token.content;
  return children.map(proseOf).join(type === 'inline' || type === 'link' ? '' : '\n');
}

function hasHtml({ type, children }: Node): boolean {
  return type.startsWith('html_') || children.some(hasHtml);
}
