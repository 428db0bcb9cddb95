import {
  type Comparison,
  type Fields,
  fieldsOf,
  type FieldValue,
  type Operand,
  type Predicate,
} from './predicate.ts';
import { printPredicate } from './print.ts';

const MAX_SHOWN = 200;

export function holds(predicate: Predicate, fields: Fields): boolean {
  switch (predicate.kind) {
    case 'constant':
      return predicate.value;
    case 'flag':
      return valueOf(predicate, fields) === true;
    case 'compare':
      return compares(valueOf(predicate.left, fields), predicate.op, valueOf(predicate.right, fields));
    case 'in': {
      const list = 'values' in predicate.list ? predicate.list.values : valueOf(predicate.list, fields);
      return (Array.isArray(list) && list.includes(valueOf(predicate.item, fields))) !== predicate.negated;
    }
    case 'not':
      return !holds(predicate.operand, fields);
    case 'and':
      return predicate.operands.every((operand) => holds(operand, fields));
    case 'or':
      return predicate.operands.some((operand) => holds(operand, fields));
  }
}

/** Empty when the predicate holds. */
export function failingParts(predicate: Predicate, fields: Fields): Predicate[] {
  if (predicate.kind === 'and') return predicate.operands.flatMap((operand) => failingParts(operand, fields));
  return holds(predicate, fields) ? [] : [predicate];
}

/** Each part of the predicate that fails, in words, with the values that it failed on. */
export function unmetParts(predicate: Predicate, fields: Fields): string[] {
  return failingParts(predicate, fields).map((part) => {
    const values = Object.entries(evidenceFor(part, fields)).map(([field, value]) => {
      const text = JSON.stringify(value);
      return `${field} is ${text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text}`;
    });
    return values.length === 0 ? printPredicate(part) : `${printPredicate(part)} (${values.join(', ')})`;
  });
}

/** Only the fields that the predicate reads. */
export function evidenceFor(predicate: Predicate, fields: Fields): Fields {
  return Object.fromEntries(fieldsOf(predicate).map((field) => [field, valueOf({ field }, fields)]));
}

function valueOf(operand: Operand, fields: Fields): FieldValue {
  if (!('field' in operand)) return operand.value;
  return Object.hasOwn(fields, operand.field) ? (fields[operand.field] ?? null) : null;
}

function compares(left: FieldValue, op: Comparison, right: FieldValue): boolean {
  if (op === '=') return left === right;
  if (op === '!=') return left !== right;
  // JavaScript would order null as 0, and `count <= 400` would hold with no count at all.
  if (left === null || right === null || typeof left !== typeof right) return false;
  return { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right }[op];
}
