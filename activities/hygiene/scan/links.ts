import { dirname, extname, join } from 'node:path';
import type { Corpus } from './corpus.ts';
import type { Doc } from './doc.ts';
import { foldersUp } from './files.ts';

/** A link is `unknown` where the repo cannot settle it, as with a URL or a generated file. */
export type Resolution =
  { status: 'unknown' | 'dead-link' } | { status: 'resolves' | 'dead-anchor'; file: string };

const NOT_A_PATH = /^([a-z][a-z\d+.-]*:|\/\/|www\.|[~@])|[{}$<>*]|^$/i;
/** GitHub's own: the top of the page, the README, a range of lines. */
const BUILT_IN_ANCHOR = /^(|top|readme|l\d+(c\d+)?(-l\d+(c\d+)?)?)$/;

export function resolveLink(corpus: Corpus, from: Doc, target: string): Resolution {
  if (NOT_A_PATH.test(target)) return { status: 'unknown' };
  const [, written = '', fragment = ''] = /^([^?#]*)[^#]*#?(.*)$/s.exec(target.trim()) ?? [];
  const path = decoded(written);
  const { files } = corpus;
  const places = path === '' ? [from.file] : placesOf(files.top, from, path);
  const file = places.flatMap(spellingsOf).find((place) => /file|folder/.test(files.presenceOf(place)));
  if (file === undefined) {
    const isSiteRoute = path.startsWith('/') && /^(\.html)?$/.test(extname(path));
    const mayExist = isSiteRoute || files.presenceOf(places[0] ?? '') === 'unknown';
    return { status: mayExist ? 'unknown' : 'dead-link' };
  }
  const page =
    file === from.file ? from : (corpus.docs.get(file) ?? corpus.docs.get(join(file, 'README.md')));
  const anchor = decoded(fragment)
    .toLowerCase()
    .replace(/^user-content-/, '');
  const isThere = page === undefined || page.anchors.has(anchor) || BUILT_IN_ANCHOR.test(anchor);
  return { status: isThere ? 'resolves' : 'dead-anchor', file };
}

/** On GitHub `/` is the top of the repo. On a docs site it is a folder above the page, or that folder's assets. */
function placesOf(top: string, from: Doc, path: string): string[] {
  const under = (folder: string): string => join(folder, path).replace(/(?<=.)\/$/, '');
  if (!path.startsWith('/')) return [under(dirname(from.file))];
  const folders = foldersUp(dirname(from.file), top).toReversed();
  return folders.flatMap((folder) => [folder, join(folder, 'public'), join(folder, 'static')]).map(under);
}

/** Docs sites link to `page.md` as `page` or `page.html`. */
function spellingsOf(place: string): string[] {
  const page = place.replace(/\.html$/, '');
  return [place, `${page}.md`, `${page}.mdx`];
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
