import { createRequire } from 'node:module';
import { setImmediate as breathe } from 'node:timers/promises';
import type * as Core from '@jscpd/core';
import type * as Tokens from '@jscpd/tokenizer';
import type { Source } from './sources.ts';

const MIN_CLONE_TOKENS = 30;

/** How many tokens repeat earlier code, by jscpd. It gets the bare code, since to it a docstring is a token. */
export async function duplicatedTokens(sources: readonly Source[]): Promise<number> {
  const require = createRequire(import.meta.url);
  const { Detector, MemoryStore, weak } = require('@jscpd/core') as typeof Core;
  const { Tokenizer, tokenize } = require('@jscpd/tokenizer') as typeof Tokens;
  const isCode = (token: Core.IToken): boolean => weak(token) && token.value.trim() !== '';
  const options = { minTokens: MIN_CLONE_TOKENS, minLines: 0, mode: isCode };
  const detector = new Detector(new Tokenizer(), new MemoryStore(), [], options);
  let count = 0;
  for (const { path, code, grammar } of sources) {
    const text = code.replaceAll('jscpd:ignore', '');
    const ranges = (await detector.detect(path, text, grammar)).map(({ duplicationA }) => duplicationA.range);
    const isRepeated = ({ range: [at] }: Core.IToken): boolean =>
      ranges.some(([from, to]) => at >= from && at < to);
    if (ranges.length > 0)
      count += tokenize(text, grammar).filter((token) => isCode(token) && isRepeated(token)).length;
    // Heartbeats need the event loop.
    await breathe();
  }
  return count;
}
