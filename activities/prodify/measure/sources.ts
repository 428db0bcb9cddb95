import { extname } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { isTestPath } from '../../guard/languages.ts';
import { filesAt, readFiles, type StoredFile } from '../../workspace/blobs.ts';
import { type Git, splitNul, textOf } from '../../workspace/git.ts';
import { importedFiles } from './imports.ts';
import { type FileShape, openShapeReader } from './syntax.ts';

const MAX_FILE_BYTES = 300_000;
const MAX_BYTES = 20_000_000;

const GRAMMARS: Readonly<Record<string, string>> = {
  '.js': 'javascript',
  '.jsx': 'javascript',
  '.mjs': 'javascript',
  '.cjs': 'javascript',
  '.ts': 'typescript',
  '.mts': 'typescript',
  '.cts': 'typescript',
  '.tsx': 'tsx',
  '.py': 'python',
  '.go': 'go',
  '.rb': 'ruby',
  '.rs': 'rust',
  '.java': 'java',
};
const OTHER_SOURCE = /\.(c|h|cc|cpp|hpp|cs|php|kt|swift|scala|dart|exs?|hs|lua|sh|vue|svelte)$/;
const NOT_CODE = /(^|\/)\.prodify\/|\.d\.ts$/;
const NOT_OWN = /(^|\/)(node_modules|vendor|dist)\/|\.min\.js$/;

export interface Source extends Omit<FileShape, 'imports'> {
  path: string;
  grammar: string;
  text: string;
  /** The files that it imports. Null in a language whose imports are not followed. */
  imports: string[] | null;
}

export interface Sources {
  sources: Source[];
  /** Source files that were not read, and what a report says of them. */
  unread: string[];
  gaps: string[];
}

/** A commit's source files, without its tests. What a source file imports is no test, and nor is one of `moved`. */
export async function readSources(git: Git, commit: string, moved: readonly string[]): Promise<Sources> {
  const files = (await filesAt(git, commit)).filter(
    ({ path }) => !NOT_CODE.test(path) && (isKnown(path) || OTHER_SOURCE.test(path)),
  );
  const paths = new Set(files.map(({ path }) => path));
  const product = new Set([...paths].filter((path) => !isTestPath(path) || moved.includes(path)));
  const own = (): StoredFile[] => files.filter(({ path }) => product.has(path) && !NOT_OWN.test(path));
  const readable = (): StoredFile[] =>
    own().filter(({ path, bytes }) => isKnown(path) && bytes <= MAX_FILE_BYTES);
  const isTooLarge = (): boolean => readable().reduce((sum, { bytes }) => sum + bytes, 0) > MAX_BYTES;

  const readShape = await openShapeReader();
  const read = new Map<string, Omit<Source, 'imports'> & { imports: string[] }>();
  for (
    let due = readable();
    due.length > 0 && !isTooLarge();
    due = readable().filter(({ path }) => !read.has(path))
  ) {
    for (const [path, text] of await readFiles(git, due)) {
      const grammar = GRAMMARS[extname(path)] ?? '';
      const shape = await readShape(text, grammar);
      read.set(path, { ...shape, path, grammar, text });
      for (const imported of importedFiles(path, shape.imports, paths) ?? []) product.add(imported);
      // Heartbeats need the event loop.
      await breathe();
    }
  }
  if (isTooLarge()) read.clear();
  // An empty `a.ts` must not hide the imports of `a.js`.
  const targets = new Set([...paths].filter((path) => read.get(path)?.code.trim() !== ''));

  const known = own().filter(({ path }) => isKnown(path));
  const others = own().filter(({ path }) => !isKnown(path));
  const gaps = [
    isTooLarge() && `anything, as the source is over ${MAX_BYTES / 1e6} MB`,
    readable().length < known.length && `files over ${MAX_FILE_BYTES / 1000} kB`,
    others.length > 0 && `${endingsOf(others)} files`,
    known.length === 0 && 'anything, as no source file is in a language that Pawl measures',
  ];
  return {
    sources: files
      .flatMap(({ path }) => read.get(path) ?? [])
      .map((source) => ({ ...source, imports: importedFiles(source.path, source.imports, targets) })),
    unread: [...product].filter((path) => !read.has(path)),
    gaps: gaps.filter((gap) => gap !== false),
  };
}

/** The files under the name of a test that git finds to be moved or copied from a source file. */
export async function movedIntoTests(git: Git, from: string, to: string): Promise<string[]> {
  const fields = splitNul(
    await git.run(['diff-tree', '-r', '-z', '--name-status', '-C', '--diff-filter=RC', from, to]),
  ).map(textOf);
  // Each change has three fields: its kind, its old path and its new path.
  return fields.filter((path, at) => at % 3 === 2 && isTestPath(path) && !isTestPath(fields[at - 1] ?? ''));
}

export function endingsOf(files: readonly { path: string }[]): string {
  return [...new Set(files.map(({ path }) => extname(path)))].join(', ');
}

function isKnown(path: string): boolean {
  return extname(path) in GRAMMARS;
}
