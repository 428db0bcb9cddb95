import { extname } from 'node:path';
import picomatch from 'picomatch';

/** A pattern is a path, a folder or a glob. */
export function covers(patterns: readonly string[], path: string): boolean {
  return patterns
    .map(plainOf)
    .some(
      (pattern) => isIn(path, pattern) || picomatch.isMatch(path, pattern, { dot: true, nonegate: true }),
    );
}

/** Whether some path could be covered by both lists. Where two globs leave that in doubt, it could. */
export function overlap(some: readonly string[], others: readonly string[]): boolean {
  return some
    .map(plainOf)
    .some((one) => others.map(plainOf).some((other) => mayHold(one, other) || mayHold(other, one)));
}

function mayHold(outer: string, inner: string): boolean {
  const { base, isGlob } = picomatch.scan(inner);
  const isFile = !isGlob && extname(inner) !== '';
  return covers([outer], inner) || (!isFile && isIn(base, picomatch.scan(outer).base));
}

function plainOf(pattern: string): string {
  return pattern.replace(/^\.(\/|$)|\/+$/g, '');
}

function isIn(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}
