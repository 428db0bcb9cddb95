import type { Comparison, Operand, Predicate } from '../../workflows/lifecycle/predicate.ts';
import { type FieldType, type FieldTypes, suggest } from './field-types.ts';
import type { PredicateFault, Token } from './tokens.ts';

type Kind = FieldType['kind'] | 'null';

interface Typed {
  token: Token;
  operand: Operand;
  kind: Kind;
  values?: readonly string[];
}

const WORDS: Record<Kind, string> = {
  text: 'text',
  integer: 'a number',
  number: 'a number',
  boolean: 'true or false',
  enum: 'an enum',
  id: 'an id',
  list: 'a list',
  any: 'any value',
  null: 'null',
};
const COMPARABLE: Kind[][] = [['text', 'enum', 'id'], ['integer', 'number', 'id'], ['boolean']];
const UNORDERED: Kind[] = ['boolean', 'enum', 'list', 'null'];

/** Tells fields from enum values, checks their types, and notes each fault. */
export class Operands {
  readonly faults: PredicateFault[] = [];
  readonly #fields: FieldTypes;

  constructor(fields: FieldTypes) {
    this.#fields = fields;
  }

  alone(token: Token): Predicate {
    const { operand, kind } = this.#resolve(token);
    if (kind !== 'boolean' && kind !== 'any')
      this.#mismatch(token, `${token.text} is ${WORDS[kind]}, not true or false. Compare it with something.`);
    return 'field' in operand
      ? { kind: 'flag', field: operand.field }
      : { kind: 'constant', value: operand.value === true };
  }

  compare(first: Token, op: Comparison, second: Token): Predicate {
    const isReversed = this.#typeOf(second)?.kind === 'enum' && this.#typeOf(first)?.kind !== 'enum';
    const left = this.#resolve(first, isReversed ? second : undefined);
    const right = this.#resolve(second, isReversed ? undefined : first);
    const unordered = [left, right].find(({ kind }) => op !== '=' && op !== '!=' && UNORDERED.includes(kind));
    if (unordered) this.#mismatch(unordered.token, `${unordered.token.text} has no order. Use = or !=.`);
    else this.#requireComparable(left, right);
    return { kind: 'compare', left: left.operand, op, right: right.operand };
  }

  inList(token: Token, negated: boolean, items: Token[]): Predicate {
    const item = this.#resolve(token);
    const values = items.flatMap((itemToken) => {
      const typed = this.#resolve(itemToken, token);
      if ('value' in typed.operand) this.#requireComparable(item, typed);
      else if (this.#typeOf(itemToken)) this.#mismatch(itemToken, 'a list holds values, not fields.');
      return 'value' in typed.operand ? [typed.operand.value] : [];
    });
    return { kind: 'in', item: item.operand, negated, list: { values } };
  }

  inField(token: Token, negated: boolean, list: Token): Predicate {
    const { kind } = this.#resolve(list);
    if (kind !== 'list' && kind !== 'any')
      this.#mismatch(list, `${list.text} is ${WORDS[kind]}, not a list. Write a list as [a, b].`);
    const typed = this.#resolve(token);
    if (kind === 'list' && !['text', 'enum', 'any'].includes(typed.kind))
      this.#mismatch(token, `${list.text} holds names, and ${token.text} is ${WORDS[typed.kind]}.`);
    const isName = kind === 'list' && token.kind === 'literal';
    const item = isName ? { value: String(token.value).toLowerCase() } : typed.operand;
    return { kind: 'in', item, negated, list: { field: list.text } };
  }

  /** Opposite an enum, a word that is one of its values is that value, even if a field has the same name. */
  #resolve(token: Token, opposite?: Token): Typed {
    if (token.kind === 'literal')
      return { token, operand: { value: token.value }, kind: kindOf(token.value) };
    const values = opposite && this.#typeOf(opposite)?.values;
    if (values?.includes(token.text)) return { token, operand: { value: token.text }, kind: 'text' };
    const type = this.#typeOf(token);
    // Opposite an unknown field a word may be a good enum value, and one fault is enough.
    if (!type && !(opposite?.kind === 'word' && !this.#typeOf(opposite))) {
      const what = values
        ? `${token.text} is not a value of ${opposite?.text}`
        : `Unknown field ${token.text}`;
      this.#unknown(token, `${what}. ${suggest(token.text, values ?? [...this.#fields.keys()])}`);
    }
    return { token, operand: { field: token.text }, kind: type?.kind ?? 'any', values: type?.values };
  }

  #requireComparable(left: Typed, right: Typed): void {
    const kinds = [left.kind, right.kind];
    if (kinds.includes('any') || kinds.includes('null')) return;
    if (!COMPARABLE.some((group) => kinds.every((kind) => group.includes(kind)))) {
      const [a, b] = [left, right].map(({ token, kind }) => `${token.text} is ${WORDS[kind]}`);
      const fix = kinds.includes('list') ? ' Write "name" in the list.' : '';
      return this.#mismatch(right.token, `${a}, and ${b}.${fix}`);
    }
    const [field, { operand, token }] = left.values ? [left, right] : [right, left];
    if (!field.values || !('value' in operand) || field.values.includes(String(operand.value))) return;
    const fix = suggest(String(operand.value), field.values);
    this.#unknown(token, `${token.text} is not a value of ${field.token.text}. ${fix}`);
  }

  #typeOf(token: Token): FieldType | undefined {
    return token.kind === 'word' ? this.#fields.get(token.text) : undefined;
  }

  #mismatch(token: Token, message: string): void {
    this.faults.push({ offset: token.offset, kind: 'type_mismatch', message: `Type mismatch: ${message}` });
  }

  #unknown({ offset }: Token, message: string): void {
    this.faults.push({ offset, kind: 'unknown_name', message });
  }
}

function kindOf(value: string | number | boolean | null): Kind {
  if (value === null) return 'null';
  if (typeof value === 'string') return 'text';
  return typeof value === 'number' ? 'number' : 'boolean';
}
