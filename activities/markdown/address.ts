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
const ALONE = new RegExp(String.raw`^\s*${ORDER}[\s.!?]*$`, 'i');
const AT_LINE_END = new RegExp(String.raw`${ORDER}[ .!]*$`, 'im');
const AT_CLAUSE_END = new RegExp(String.raw`${ORDER} *(?:[.,!?${GAP}]|$)`, 'im');

/** No condition and no report of another's words can be made of these alone. */
const PRAISE = new Set(
  `lgtm looks look good great fine nice perfect approved ok okay yes thanks thank you ship works
   work job plan it this that all the is to for me 1`.split(/\s+/),
);
const EMOJI_CODE = /:[\w+-]+:/g;
/** Not the dots of "..." or "e.g.". */
const SENTENCE_END = /(?:(?<!\.|\.\w)\.|!)(?:\s|$)/;
/** Linear's editor makes a paragraph of each line, so a sentence may begin in the one before. */
const LEAD_IN = /(?:[:,…]|\.\.)$|^(?:if|when|once|after|unless|until)\b[^.!]*$/i;
const OPENING_QUOTE = /(?<![^\s([:])["'“‘„«]/g;
const CLOSING_QUOTE = /(?<=[^\s([:])["'”’“»](?!\w)/g;

/** Only the writer's own prose counts: nothing in a quotation, in quotes or in code. */
export function addressIn(markdown: string): Address {
  if (!/@|\/profiles\//.test(markdown)) return 'nobody';
  const blocks = blocksIn(asWritten(markdown));
  const prose = proseIn(blocks);
  const mentions = prose.match(PAWL)?.length ?? 0;
  if (mentions === 0) return ANYONE.test(prose) ? 'someone_else' : 'nobody';
  if (mentions > 1) return 'feedback';
  const found = AT_LINE_END.exec(prose) ?? AT_CLAUSE_END.exec(prose);
  const order = found?.[1]?.toLowerCase();
  // A stop that was not meant costs little, so it need only begin a line or a sentence.
  if (order === 'stop') return /(?:^|[.!] +)@pawl/im.test(prose) ? 'stop' : 'feedback';
  if (order === 'merge') return standsAlone(blocks) ? 'merge' : 'unclear_merge';
  return order === 'build' && standsAlone(blocks) ? 'build' : 'feedback';
}

/** It says nothing but `@pawl merge` or `@pawl stop`, and so has nothing for the Builder. */
export function isOnlyAnOrder(markdown: string): boolean {
  if (!/@|\/profiles\//.test(markdown)) return false;
  const order = ALONE.exec(proseIn(blocksIn(asWritten(markdown))))?.[1]?.toLowerCase();
  return order === 'merge' || order === 'stop';
}

/** The order is the last sentence of a paragraph, praise aside, and nothing leads into it or runs on from it. */
function standsAlone(blocks: Node[]): boolean {
  const index = blocks.findIndex((block) => block.type === 'paragraph' && AT_LINE_END.test(proseIn([block])));
  // Tags can quote or hide what lies between them.
  if (index < 0 || blocks.some(hasHtml)) return false;
  const plain = (nodes: Node[]): string => proseIn(nodes).replaceAll(EMOJI_CODE, '');
  const [before = '', , after = ''] = plain(blocks.slice(index, index + 1)).split(AT_LINE_END);
  const [earlier, next] = [plain(blocks.slice(0, index)), plain(blocks.slice(index + 1, index + 2))];

  const count = (marks: RegExp): number => `${earlier}\n${before}`.match(marks)?.length ?? 0;
  const isQuoted = count(OPENING_QUOTE) > count(CLOSING_QUOTE);
  const isLedInto =
    /:(?!\/)/.test(before) ||
    !isPraise(before.split(SENTENCE_END).at(-1) ?? '') ||
    LEAD_IN.test(earlier.trimEnd().split('\n').at(-1) ?? '');
  const runsOn = !isPraise(after) || (/^\p{Lowercase}/u.test(next) && !isPraise(next));
  return !isQuoted && !isLedInto && !runsOn;
}

/** Or empty. */
function isPraise(text: string): boolean {
  return text
    .toLowerCase()
    .split(/[\s,.!+\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Variation_Selector}]+/u)
    .every((word) => word === '' || PRAISE.has(word));
}

function proseIn(blocks: Node[]): string {
  return blocks.map(proseOf).join('\n').replaceAll(PROFILE, '@');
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
