import type { Store } from './store.ts';

const PIECE = new RegExp(
  [
    /(?<kept>^ *(?<fence>`{3,}|~{3,})[^]*?(?:^ *\k<fence>|$(?![^]))|(?<ticks>`+)[^\n]*?\k<ticks>|\\.|\[[ xX]\](?= )|~~)/,
    /\[(?<text>[^\]\n]*)\]\(<?(?<target>[^\s<>)]+)>?\)/,
    /<(?<autolink>https?:\/\/[^\s>]+)>/,
    /(?<url>https?:\/\/[^\s<>)]*[^\s<>).,;:])/,
    /(?<=^ *)(?<bullet>[-+])(?= )/,
    /(?<![\w/-])(?<key>[A-Z][A-Z0-9]*-\d+)(?![\w-])/,
    /(?<![\w/.-])(?<file>[A-Za-z0-9-]+\.md)\b/,
    /[[\]~]|(?<=\w)_(?=\w)|(?<=\S )\*(?= )/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** A body as Linear hands it back, when `rewriteMarkdown` is on. Code is left alone. */
export function storedMarkdown(store: Store, markdown: string): string {
  if (!store.settings.rewriteMarkdown) return markdown;
  const link = (text: string, url: string): string => `[${text}](<${url}>)`;
  return markdown.trimEnd().replace(PIECE, (piece: string, ...rest: unknown[]) => {
    const groups = rest.at(-1) as Record<string, string | undefined>;
    const { kept, text = '', target, autolink, url = autolink, bullet, key, file } = groups;
    if (kept) return piece;
    if (target) return link(text, target);
    if (url) return link(url, url);
    if (bullet) return '*';
    if (file) return link(file, `http://${file}`);
    if (!key) return `\\${piece}`;
    const issue = store.findIssue(key);
    return issue ? link(key, store.urlOf(issue)) : key;
  });
}
