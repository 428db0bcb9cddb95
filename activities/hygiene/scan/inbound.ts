import { basename, dirname } from 'node:path';
import { trace } from '../../process/real-path.ts';
import type { Corpus } from './corpus.ts';
import { isMarkdown, readText } from './doc.ts';
import { resolveLink } from './links.ts';
import { mapInSlices } from './slices.ts';

const NAME_END = /\.(?:md|markdown|mdx)\b/gi;
const NAME_START = /[\p{L}\p{N}_./-]*$/u;
const BINARY = /\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|woff2?|ttf|mp[34]|wasm|map)$/i;

export interface Inbound {
  /** Whether another file links to the doc or names it, as a site's menu or a script does. */
  isReferenced(file: string): boolean;
  /** Whether a doc links to the folder that holds it. */
  isInLinkedFolder(file: string): boolean;
}

export async function readInbound(corpus: Corpus): Promise<Inbound> {
  const linked = new Set(corpus.files.symlinks.filter(isMarkdown).map((link) => trace(link).real));
  await mapInSlices(corpus.docs.values(), (doc) => {
    for (const { target } of doc.links) {
      const resolution = resolveLink(corpus, doc, target);
      if ('file' in resolution && resolution.file !== doc.file) linked.add(resolution.file);
    }
  });

  const named = new Set<string>();
  // The other files are read only when there is a doc that they could save.
  const isNeeded = [...corpus.judged.keys()].some((file) => !linked.has(file));
  await mapInSlices(isNeeded ? corpus.files.regular : [], (file) => {
    for (const name of namesIn(textOf(corpus, file))) {
      if (!file.endsWith(`/${name}`)) named.add(name);
    }
  });

  return {
    isReferenced: (file) =>
      linked.has(file) || file.split('/').some((_, at, names) => named.has(names.slice(at).join('/'))),
    isInLinkedFolder: (file) => dirname(file) !== corpus.files.top && linked.has(dirname(file)),
  };
}

function textOf({ docs }: Corpus, file: string): string {
  if (isMarkdown(file)) return docs.get(file)?.text ?? '';
  const read = BINARY.test(basename(file)) ? { text: '' } : readText(file);
  return 'text' in read ? read.text : '';
}

/** Looks back from each extension: one pattern for the whole name would be quadratic on minified code. */
function namesIn(text: string): string[] {
  return [...text.matchAll(NAME_END)].map(({ 0: extension, index }) => {
    const start = NAME_START.exec(text.slice(Math.max(0, index - 120), index))?.[0] ?? '';
    return start.replace(/^(\.{0,2}\/)+/, '') + extension;
  });
}
