import type { Operand, Predicate } from './predicate.ts';

export function printPredicate(predicate: Predicate): string {
  switch (predicate.kind) {
    case 'constant':
      return String(predicate.value);
    case 'flag':
      return predicate.field;
    case 'compare':
      return `${printOperand(predicate.left)} ${predicate.op} ${printOperand(predicate.right)}`;
    case 'in': {
      const { item, negated, list } = predicate;
      const within =
        'field' in list ? list.field : `[${list.values.map((value) => printOperand({ value })).join(', ')}]`;
      return `${printOperand(item)} ${negated ? 'not in' : 'in'} ${within}`;
    }
    case 'not':
      return `NOT ${printNested(predicate.operand)}`;
    case 'and':
    case 'or':
      return predicate.operands.map(printNested).join(` ${predicate.kind.toUpperCase()} `);
  }
}

function printNested(predicate: Predicate): string {
  const text = printPredicate(predicate);
  return predicate.kind === 'and' || predicate.kind === 'or' ? `(${text})` : text;
}

function printOperand(operand: Operand): string {
  return 'field' in operand ? operand.field : JSON.stringify(operand.value);
}
