import { createRequire } from 'node:module';
import { setImmediate as breathe } from 'node:timers/promises';
import type * as Ruff from '@astral-sh/ruff-wasm-nodejs';
import {
  type Analyser,
  type FunctionSizes,
  PLAIN_COMPLEXITY,
  PLAIN_STATEMENTS,
  sizesFrom,
} from './functions.ts';

const SETTINGS = {
  'target-version': 'py314',
  lint: {
    select: ['C901', 'PLR0915'],
    mccabe: { 'max-complexity': PLAIN_COMPLEXITY },
    pylint: { 'max-statements': PLAIN_STATEMENTS },
  },
};
const MEASURES: Readonly<Record<string, keyof FunctionSizes>> = { C901: 'complexity', PLR0915: 'statements' };
const FIGURE = /\((\d+) > \d+\)$/;

/** Its WebAssembly build, which reads no file. It gets the bare code: to Ruff a docstring is a statement, and a comment can switch it off. */
export const ruff: Analyser = {
  name: 'Ruff',
  reads: /\.py$/,

  async analyse(sources) {
    const { Workspace, PositionEncoding } = createRequire(import.meta.url)(
      '@astral-sh/ruff-wasm-nodejs',
    ) as typeof Ruff;
    const linter = new Workspace(SETTINGS, PositionEncoding.Utf16);
    const found = new Map<string, FunctionSizes>();
    try {
      for (const { path, code } of sources) {
        const findings = (linter.check(code) as Ruff.Diagnostic[]).map((diagnostic) => ({
          measure: MEASURES[diagnostic.code ?? ''] ?? null,
          message: diagnostic.message,
        }));
        const sizes = sizesFrom(findings, FIGURE);
        if (sizes !== null) found.set(path, sizes);
        // Heartbeats need the event loop.
        await breathe();
      }
    } finally {
      linter.free();
    }
    return found;
  },
};
