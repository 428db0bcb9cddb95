import { evidenceFor, unmetParts } from './evaluate.ts';
import type { Fields, Predicate } from './predicate.ts';

export interface Transition<State extends string = string> {
  from: State;
  to: State;
  role: string;
  evidence: Predicate;
}

export interface Lifecycle<State extends string = string> {
  states: readonly { name: State; order: number }[];
  transitions: readonly Transition<State>[];
}

export type MoveVerdict = { allowed: true; evidence: Fields } | { allowed: false; unmet: string[] };

export function checkMove(
  lifecycle: Lifecycle,
  move: { from: string; to: string; role: string },
  fields: Fields,
): MoveVerdict {
  const transition = lifecycle.transitions.find(
    ({ from, to, role }) => from === move.from && to === move.to && role === move.role,
  );
  if (!transition)
    return { allowed: false, unmet: [`no move from ${move.from} to ${move.to} by ${move.role}`] };
  const unmet = unmetParts(transition.evidence, fields);
  if (unmet.length > 0) return { allowed: false, unmet };
  return { allowed: true, evidence: evidenceFor(transition.evidence, fields) };
}

export function goesForward(lifecycle: Lifecycle, from: string, to: string): boolean {
  const orderOf = (state: string): number =>
    lifecycle.states.find(({ name }) => name === state)?.order ?? Number.NaN;
  return orderOf(to) > orderOf(from);
}
