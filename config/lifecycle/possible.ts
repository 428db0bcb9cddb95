import { holds } from '../../workflows/lifecycle/evaluate.ts';
import {
  all,
  type Fields,
  fieldsOf,
  not,
  type Predicate,
  testsOf,
} from '../../workflows/lifecycle/predicate.ts';
import type { FieldTypes } from './field-types.ts';
import { sampleValues } from './sample-values.ts';

/** The question is NP-complete, so the search has a budget, counted in tests looked at. */
export const SEARCH_BUDGET = 100_000;
const MAX_CHOSEN_FIELDS = 100;

/** False only when no values of the declared types satisfy the predicate. A search that runs out says true. */
export function canHold(predicate: Predicate, types: FieldTypes, budget = SEARCH_BUDGET): boolean {
  const samplesOf = sampleValues(predicate, types);
  let left = budget;

  function search(part: Predicate, chosen: Fields): boolean {
    if (left < 0 || Object.keys(chosen).length > MAX_CHOSEN_FIELDS) return true;
    const openIn = (within: Predicate): string[] =>
      fieldsOf(within).filter((field) => !Object.hasOwn(chosen, field));
    left -= testsOf(part).length + Object.keys(chosen).length;
    const [field] = openIn(part);
    if (field === undefined) return holds(part, chosen);
    if (part.kind === 'or') return part.operands.some((operand) => search(operand, chosen));
    if (part.kind === 'and') {
      const groups = independentGroups(part.operands, openIn);
      if (groups.length > 1) return groups.every((group) => search(group, chosen));
      if (!part.operands.every((operand) => search(operand, chosen))) return false;
    }
    const samples = samplesOf(field);
    left -= samples?.length ?? 0;
    return samples?.some((value) => search(part, { ...chosen, [field]: value })) ?? true;
  }

  return search(pushNotInward(predicate, false), {});
}

function pushNotInward(predicate: Predicate, negated: boolean): Predicate {
  if (predicate.kind === 'not') return pushNotInward(predicate.operand, !negated);
  if (predicate.kind !== 'and' && predicate.kind !== 'or') return negated ? not(predicate) : predicate;
  const kind = (predicate.kind === 'and') === negated ? 'or' : 'and';
  const operands = predicate.operands
    .map((operand) => pushNotInward(operand, negated))
    .flatMap((operand) => (operand.kind === kind ? operand.operands : [operand]));
  return { kind, operands };
}

/** Parts that share no open field can be searched apart. */
function independentGroups(parts: readonly Predicate[], openIn: (part: Predicate) => string[]): Predicate[] {
  let groups: { fields: Set<string>; parts: Predicate[] }[] = [];
  for (const part of parts) {
    const own = openIn(part);
    const joined = groups.filter(({ fields }) => own.some((field) => fields.has(field)));
    groups = groups.filter((group) => !joined.includes(group));
    groups.push({
      fields: new Set([...own, ...joined.flatMap(({ fields }) => [...fields])]),
      parts: [...joined.flatMap((group) => group.parts), part],
    });
  }
  return groups.map((group) => all(...group.parts));
}
