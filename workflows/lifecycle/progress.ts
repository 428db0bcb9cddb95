import { holds, unmetParts } from './evaluate.ts';
import { goesForward, type Lifecycle } from './lifecycle.ts';
import type { Fields } from './predicate.ts';

export const ANY_ROLE = 'any';

export interface Judgement {
  /** Why the move is not progress. Null if it is. */
  motion: string | null;
  /** The roles that could have made the move, if its own is none of them. It has no bearing on progress. */
  expectedRoles: string[] | null;
}

/** A move is progress when it is declared, goes to a higher order and its evidence holds. */
export function judgeMove(
  lifecycle: Lifecycle,
  { from, to, role }: { from: string; to: string; role: string | null },
  fields: Fields,
): Judgement {
  const declared = lifecycle.transitions.filter((move) => move.from === from && move.to === to);
  const [first] = declared;
  if (!first) return { motion: whyUndeclared(lifecycle, from, to), expectedRoles: null };

  const proven = declared.filter(({ evidence }) => holds(evidence, fields));
  const roles = (proven.length > 0 ? proven : declared).map((move) => move.role);
  const expectedRoles = roles.some((name) => name === ANY_ROLE || name === role) ? null : [...new Set(roles)];
  if (!goesForward(lifecycle, from, to)) return { motion: 'it does not go to a higher order', expectedRoles };
  if (proven.length > 0) return { motion: null, expectedRoles };
  const unmet = unmetParts((declared.find((move) => move.role === role) ?? first).evidence, fields);
  return { motion: `the evidence fails: ${unmet.join('; ')}`, expectedRoles };
}

function whyUndeclared(lifecycle: Lifecycle, from: string, to: string): string {
  const unknown = [from, to].find((state) => !lifecycle.states.some(({ name }) => name === state));
  if (unknown !== undefined) return `it is not declared: ${JSON.stringify(unknown)} is not a state`;
  return goesForward(lifecycle, to, from) ? 'it is not declared, and goes backward' : 'it is not declared';
}

export interface Finding {
  id: string | number;
  locus: 'lifecycle';
  severity: 'high';
  description: string;
}

export function noProgressFinding(entity: string, id: Finding['id']): Finding {
  const description = `${entity.toLowerCase()} id=${id} exercised but no valid progress`;
  return { id, locus: 'lifecycle', severity: 'high', description };
}
