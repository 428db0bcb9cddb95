import { isPlaceholder } from '../../../workflows/prodify/state.ts';
import { itemsUnder, labelled, proseLines } from './markdown.ts';

export const SCORES = ['Architecture', 'Maintainability', 'Reliability', 'Testability'] as const;

/** An agent's review, or a validation report. */
export interface Review {
  verdict: 'PASS' | 'FAIL' | null;
  step: string | null;
  remaining: string[] | null;
  regressions: string[] | null;
}

export function readReview(text: string): Review {
  const stated = valuesOf(text, 'PASS ?/ ?FAIL').map((value) => value.toUpperCase());
  // A template names both, and so says neither.
  const verdicts = stated.map(
    (value) => /^\W*(PASS|FAIL)(?:ED)?\b(?!\W*(OR\W*)?(PASS|FAIL)\b)/.exec(value)?.[1],
  );
  const isPass = verdicts.length > 0 && verdicts.every((verdict) => verdict === 'PASS');
  const [step = ''] = valuesOf(text, 'step(?: id)?');
  return {
    verdict: verdicts.includes('FAIL') ? 'FAIL' : isPass ? 'PASS' : null,
    step: isPlaceholder(step) ? null : step,
    remaining: itemsUnder(text, 'Remaining issues'),
    regressions: itemsUnder(text, 'Regressions'),
  };
}

/** Out of 10. */
export function scoreOf(text: string, name: (typeof SCORES)[number]): number | null {
  const [, score, scale] =
    /^(\d+(?:\.\d+)?)(?: ?\/ ?([1-9]\d*))?/.exec(valuesOf(text, `${name}(?: score)?`)[0] ?? '') ?? [];
  if (score === undefined) return null;
  return Math.round((100 * Number(score)) / Number(scale ?? (Number(score) > 10 ? 100 : 10))) / 10;
}

function valuesOf(text: string, label: string): string[] {
  return proseLines(text).flatMap((line) => labelled(line, label)?.replace(/[`*]/g, '').trim() ?? []);
}
