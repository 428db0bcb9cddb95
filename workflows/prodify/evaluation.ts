import type { Verdict } from './verdict.ts';

export interface Pair<T> {
  before: T;
  after: T;
}

/** Totals and not averages, so that empty files and trivial functions move none of them. Lower is better. */
export interface Figures {
  duplicated_tokens: number;
  excess_complexity: number;
  excess_length: number;
  imports_on_cycles: number;
}

export interface Figure<T = number | null> extends Pair<T> {
  source: 'measured' | 'model-judged';
}

export interface Grade {
  result: 'PASS' | 'BORDERLINE' | 'FAIL';
  verdict: string;
}

export interface Evaluation extends Grade {
  version: 1;
  commits: Pair<string>;
  steps: string[];
  issue_count: Figure;
  architecture_clarity: Figure;
  validation: Figure<Verdict['outcome'] | null>;
  scores: Record<string, Figure>;
  /** `by` names the tools that gave the figure. */
  maintainability: Record<keyof Figures, Figure<number> & { by: string[] }>;
  not_measured: string[];
}
