export type Value = string | number | boolean | null;

export type FieldValue = Value | readonly Value[];

/** An entity as it stood. A field that is missing reads as null. */
export type Fields = Readonly<Record<string, FieldValue>>;

export type Operand = { field: string } | { value: Value };

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';

/** A closed tree of data, so that evidence can be printed, stored and checked, and is never run as code. */
export type Predicate =
  | { kind: 'constant'; value: boolean }
  | { kind: 'flag'; field: string }
  | { kind: 'compare'; left: Operand; op: Comparison; right: Operand }
  | { kind: 'in'; item: Operand; negated: boolean; list: { field: string } | { values: readonly Value[] } }
  | { kind: 'not'; operand: Predicate }
  | { kind: 'and' | 'or'; operands: readonly Predicate[] };

export const ALWAYS: Predicate = { kind: 'constant', value: true };

export function flag(field: string): Predicate {
  return { kind: 'flag', field };
}

export function compare(field: string, op: Comparison, to: Value | { field: string }): Predicate {
  return {
    kind: 'compare',
    left: { field },
    op,
    right: typeof to === 'object' && to !== null ? to : { value: to },
  };
}

export function not(operand: Predicate): Predicate {
  return { kind: 'not', operand };
}

export function all(...operands: Predicate[]): Predicate {
  return { kind: 'and', operands };
}

export function any(...operands: Predicate[]): Predicate {
  return { kind: 'or', operands };
}

/** All of them as one flat predicate, less the parts that ask nothing. */
export function conjunction(predicates: readonly Predicate[]): Predicate {
  const partsOf = (whole: Predicate): Predicate[] =>
    whole.kind === 'and' ? whole.operands.flatMap(partsOf) : [whole];
  const parts = predicates.flatMap(partsOf).filter((part) => !asksNothing(part));
  return parts.length > 1 ? all(...parts) : (parts[0] ?? ALWAYS);
}

export function asksNothing(predicate: Predicate): boolean {
  return predicate.kind === 'constant' && predicate.value;
}

/** The leaves of the tree. */
export function testsOf(predicate: Predicate): Predicate[] {
  if (predicate.kind === 'not') return testsOf(predicate.operand);
  return 'operands' in predicate ? predicate.operands.flatMap(testsOf) : [predicate];
}

/** What one test looks at: fields, values and lists. */
export function sidesOf(test: Predicate): (Operand | { values: readonly Value[] })[] {
  if (test.kind === 'compare') return [test.left, test.right];
  if (test.kind === 'in') return [test.item, test.list];
  return test.kind === 'flag' ? [{ field: test.field }] : [];
}

export function fieldsOf(predicate: Predicate): string[] {
  const sides = testsOf(predicate).flatMap(sidesOf);
  return [...new Set(sides.flatMap((side) => ('field' in side ? [side.field] : [])))];
}
