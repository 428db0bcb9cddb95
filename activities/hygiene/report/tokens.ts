import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import type { Accepted } from '../edits/review.ts';
import { affectedText } from '../edits/splice.ts';
import type { Entry } from './schema.ts';

/** A rule of thumb for how much more often a file is read when every turn loads it. */
const EVERY_TURN_WEIGHT = 10;
/** Byte-pair merging slows down sharply on one unbroken run of characters. */
const LONG_RUN = /(\S{1000}|\s{1000})/u;

export function estimateTokens(accepted: Accepted, isInstructionFile: boolean): Entry['token_estimate'] {
  const { kind, text } = accepted.edit;
  const raw = tokensIn(affectedText(accepted.doc.text, accepted.edit));
  // What a rewrite saves is not known until it is drafted.
  const left = kind === 'rewrite' ? raw : tokensIn(text === '' || text.endsWith('\n') ? text : `${text}\n`);
  const saved = Math.max(0, raw - left);
  return {
    raw_tokens: raw,
    saved_tokens: saved,
    injection_frequency: isInstructionFile ? 'every-turn' : 'on-demand',
    weighted_tokens: saved * (isInstructionFile ? EVERY_TURN_WEIGHT : 1),
  };
}

function tokensIn(text: string): number {
  // A doc may well quote a special token such as <|endoftext|>.
  const options = { disallowedSpecial: new Set<string>() };
  return text.split(LONG_RUN).reduce((total, part) => total + countTokens(part, options), 0);
}
