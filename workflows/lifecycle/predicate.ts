export type Value = string | number | boolean | null;

/** An entity as it stood. A field that is missing reads as null. */
export type Fields = Readonly<Record<string, Value>>;

export type Operand = { field: string } | { value: Value };

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';

/** A closed tree of data, so that evidence can be printed, stored and checked, and is never run as code. */
export type Predicate =
  | { kind: 'constant'; value: boolean }
  | { kind: 'flag'; field: string }
  | { kind: 'compare'; left: Operand; op: Comparison; right: Operand }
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

export function fieldsOf(predicate: Predicate): string[] {
  switch (predicate.kind) {
    case 'constant':
      return [];
    case 'flag':
      return [predicate.field];
    case 'compare':
      return [predicate.left, predicate.right].flatMap((operand) =>
        'field' in operand ? [operand.field] : [],
      );
    case 'not':
      return fieldsOf(predicate.operand);
    case 'and':
    case 'or':
      return [...new Set(predicate.operands.flatMap(fieldsOf))];
  }
}
