import {
  type Comparison,
  type Fields,
  fieldsOf,
  type Operand,
  type Predicate,
  type Value,
} from './predicate.ts';
import { printPredicate } from './print.ts';

export function holds(predicate: Predicate, fields: Fields): boolean {
  switch (predicate.kind) {
    case 'constant':
      return predicate.value;
    case 'flag':
      return valueOf(predicate, fields) === true;
    case 'compare':
      return compares(valueOf(predicate.left, fields), predicate.op, valueOf(predicate.right, fields));
    case 'not':
      return !holds(predicate.operand, fields);
    case 'and':
      return predicate.operands.every((operand) => holds(operand, fields));
    case 'or':
      return predicate.operands.some((operand) => holds(operand, fields));
  }
}

/** Each part of the predicate that fails, with the values that it failed on. Empty when the predicate holds. */
export function unmetParts(predicate: Predicate, fields: Fields): string[] {
  if (predicate.kind === 'and') return predicate.operands.flatMap((operand) => unmetParts(operand, fields));
  if (holds(predicate, fields)) return [];
  const values = Object.entries(evidenceFor(predicate, fields)).map(
    ([field, value]) => `${field} is ${JSON.stringify(value)}`,
  );
  return [
    values.length === 0 ? printPredicate(predicate) : `${printPredicate(predicate)} (${values.join(', ')})`,
  ];
}

/** Only the fields that the predicate reads. */
export function evidenceFor(predicate: Predicate, fields: Fields): Fields {
  return Object.fromEntries(fieldsOf(predicate).map((field) => [field, valueOf({ field }, fields)]));
}

function valueOf(operand: Operand, fields: Fields): Value {
  if (!('field' in operand)) return operand.value;
  return Object.hasOwn(fields, operand.field) ? (fields[operand.field] ?? null) : null;
}

function compares(left: Value, op: Comparison, right: Value): boolean {
  if (op === '=') return left === right;
  if (op === '!=') return left !== right;
  // JavaScript would order null as 0, and `count <= 400` would hold with no count at all.
  if (left === null || right === null || typeof left !== typeof right) return false;
  return { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right }[op];
}
