import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type * as Core from '@jscpd/core';
import type * as Tokens from '@jscpd/tokenizer';
import { isTestPath } from '../../guard/languages.ts';
import { filesAt, readFiles } from '../../workspace/blobs.ts';
import type { Git } from '../../workspace/git.ts';
import { importsOnCycles } from './cycles.ts';
import { type FileShape, openShapeReader } from './syntax.ts';

/** Totals and not averages, so that empty files and trivial functions move none of them. Lower is better. */
export interface Figures {
  duplicated_tokens: number;
  excess_complexity: number;
  excess_length: number;
  imports_on_cycles: number;
}

export interface Measurement {
  figures: Figures;
  /** Source files that were not read in full. */
  skipped: string[];
  gaps: string[];
}

export const PLAIN_COMPLEXITY = 5;
export const PLAIN_STATEMENTS = 15;
const MIN_CLONE_TOKENS = 30;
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
const HAS_IMPORTS = /\.([cm]?[jt]sx?|py)$/;
const OTHER_SOURCE = /\.(c|h|cc|cpp|hpp|cs|php|kt|swift|scala|dart|exs?|hs|lua|sh|vue|svelte)$/;
const NOT_CODE = /(^|\/)\.prodify\/|\.d\.ts$/;
const NOT_OWN = /(^|\/)(node_modules|vendor|dist)\/|\.min\.js$/;

/** Measures a commit's source files, without its tests. It runs none of the repo's code. */
export async function measure(git: Git, commit: string): Promise<Measurement> {
  const files = (await filesAt(git, commit)).filter(({ path }) => !NOT_CODE.test(path) && !isTestPath(path));
  const own = files.filter(({ path }) => !NOT_OWN.test(path));
  const known = own.filter(({ path }) => extname(path) in GRAMMARS);
  const small = known.filter(({ bytes }) => bytes <= MAX_FILE_BYTES);
  const isTooLarge = small.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_BYTES;
  const texts = await readFiles(git, isTooLarge ? [] : small);

  const [readShape, duplicatedIn] = [await openShapeReader(), openCloneCounter()];
  const figures = { duplicated_tokens: 0, excess_complexity: 0, excess_length: 0, imports_on_cycles: 0 };
  const imports = new Map<string, string[]>();
  const measured = new Set<string>();
  for (const [path, text] of texts) {
    const grammar = GRAMMARS[extname(path)] ?? '';
    const shape = await readShape(text, grammar);
    if (!shape.hasErrors) measured.add(path);
    if (HAS_IMPORTS.test(path)) imports.set(path, shape.imports);
    for (const { complexity, statements } of shape.functions) {
      figures.excess_complexity += Math.max(0, complexity - PLAIN_COMPLEXITY);
      figures.excess_length += Math.max(0, statements - PLAIN_STATEMENTS);
    }
    figures.duplicated_tokens += await duplicatedIn(path, codeOf(text, shape), grammar);
    // Heartbeats need the event loop.
    await breathe();
  }

  const others = own.map(({ path }) => path).filter((path) => OTHER_SOURCE.test(path));
  const endings = (paths: string[]): string => [...new Set(paths.map((path) => extname(path)))].join(', ');
  const noCycles = [...texts.keys()].filter((path) => !imports.has(path));
  const gaps = [
    isTooLarge && `anything, as the source is over ${MAX_BYTES / 1e6} MB`,
    small.length < known.length && `files over ${MAX_FILE_BYTES / 1000} kB`,
    measured.size < texts.size && 'the parts of files that do not parse',
    others.length > 0 && `${endings(others)} files`,
    noCycles.length > 0 && `import cycles in ${endings(noCycles)} files`,
    known.length === 0 && 'anything, as no source file is in a language that Pawl measures',
  ];
  return {
    figures: { ...figures, imports_on_cycles: importsOnCycles(imports) },
    skipped: files
      .map(({ path }) => path)
      .filter((path) => (extname(path) in GRAMMARS || OTHER_SOURCE.test(path)) && !measured.has(path)),
    gaps: gaps.filter((gap) => gap !== false),
  };
}

/** To jscpd a docstring is a token, and a comment can switch it off. */
function codeOf(text: string, { comments }: FileShape): string {
  const edges = [0, ...comments.flat().toSorted((a, b) => a - b)];
  const parts = edges.flatMap((from, at) => (at % 2 === 0 ? [text.slice(from, edges[at + 1])] : []));
  return parts.join(' ').replaceAll('jscpd:ignore', '');
}

/** How many tokens of a file repeat earlier code, by jscpd. White space is no token. */
function openCloneCounter(): (path: string, text: string, format: string) => Promise<number> {
  const require = createRequire(import.meta.url);
  const { Detector, MemoryStore, weak } = require('@jscpd/core') as typeof Core;
  const { Tokenizer, tokenize } = require('@jscpd/tokenizer') as typeof Tokens;
  const isCode = (token: Core.IToken): boolean => weak(token) && token.value.trim() !== '';
  const options = { minTokens: MIN_CLONE_TOKENS, minLines: 0, mode: isCode };
  const detector = new Detector(new Tokenizer(), new MemoryStore(), [], options);
  return async (path, text, format) => {
    const ranges = (await detector.detect(path, text, format)).map(({ duplicationA }) => duplicationA.range);
    if (ranges.length === 0) return 0;
    return tokenize(text, format).filter(
      (token) => isCode(token) && ranges.some(([from, to]) => token.range[0] >= from && token.range[0] < to),
    ).length;
  };
}
