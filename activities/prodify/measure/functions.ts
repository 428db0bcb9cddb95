export const PLAIN_COMPLEXITY = 5;
export const PLAIN_STATEMENTS = 15;

/** For each measure, what a file's functions come to. An analyser may leave out those that are plain. */
export interface FunctionSizes {
  complexity: number[];
  statements: number[];
}

export interface Analyser {
  name: string;
  reads: RegExp;
  /** By path. A file that it cannot parse is left out. */
  analyse(
    sources: readonly { path: string; text: string; code: string }[],
    signal: AbortSignal,
  ): Promise<Map<string, FunctionSizes>>;
}

export interface Finding {
  /** Null where the file does not parse. */
  measure: keyof FunctionSizes | null;
  message: string;
}

/** Linters give the figure only within a message, where `figure` finds it. Null if the file does not parse. */
export function sizesFrom(findings: readonly Finding[], figure: RegExp): FunctionSizes | null {
  const sizes: FunctionSizes = { complexity: [], statements: [] };
  for (const { measure, message } of findings) {
    if (measure === null) return null;
    const size = figure.exec(message)?.[1];
    if (size === undefined) throw new Error(`An analyser's message has no figure: ${message}`);
    sizes[measure].push(Number(size));
  }
  return sizes;
}

export function excessOver(plain: number, sizes: readonly number[]): number {
  return sizes.reduce((sum, size) => sum + Math.max(0, size - plain), 0);
}
