import type { Comparison, Predicate } from '../../workflows/lifecycle/predicate.ts';
import type { FieldTypes } from './field-types.ts';
import { Operands } from './operands.ts';
import { type PredicateFault, SyntaxFault, type Token, tokenize } from './tokens.ts';

export const MAX_DEPTH = 100;
const MAX_PREDICATE_LENGTH = 20_000;

export type ParsedPredicate = { predicate: Predicate } | { faults: PredicateFault[] };

const COMPARISONS = new Map<string, Comparison>([
  ['==', '='],
  ...(['=', '!=', '<', '<=', '>', '>='] as const).map((op) => [op, op] as const),
]);

/** Reads a predicate over these fields. It reports every name and type at fault, up to the first slip in syntax. */
export function parsePredicate(source: string, fields: FieldTypes): ParsedPredicate {
  if (source.length > MAX_PREDICATE_LENGTH) {
    const message = `This predicate is past the limit of ${MAX_PREDICATE_LENGTH} characters and ${MAX_DEPTH} levels deep.`;
    return { faults: [{ offset: 0, kind: 'syntax', message }] };
  }
  const operands = new Operands(fields);
  try {
    const predicate = new Parser(tokenize(source), operands).whole();
    return operands.faults.length === 0 ? { predicate } : { faults: operands.faults };
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    return { faults: [...operands.faults, { offset: error.offset, kind: 'syntax', message: error.message }] };
  }
}

class Parser {
  readonly #tokens: Token[];
  readonly #operands: Operands;
  #position = 0;

  constructor(tokens: Token[], operands: Operands) {
    this.#tokens = tokens;
    this.#operands = operands;
  }

  whole(): Predicate {
    const predicate = this.#or(0);
    if (this.#next.kind !== 'end') this.#fail('AND, OR or the end');
    return predicate;
  }

  #or(depth: number): Predicate {
    return this.#chain('or', () => this.#chain('and', () => this.#unary(depth)));
  }

  #chain(kind: 'and' | 'or', read: () => Predicate): Predicate {
    const first = read();
    const operands = [first];
    while (this.#take(kind)) operands.push(read());
    return operands.length === 1 ? first : { kind, operands };
  }

  #unary(depth: number): Predicate {
    if (depth > MAX_DEPTH)
      throw new SyntaxFault(this.#next.offset, `This is nested too deeply: the depth limit is ${MAX_DEPTH}.`);
    if (this.#take('not')) return { kind: 'not', operand: this.#unary(depth + 1) };
    if (!this.#take('(')) return this.#test();
    const inner = this.#or(depth + 1);
    this.#expect(')');
    return inner;
  }

  #test(): Predicate {
    const left = this.#operand();
    const op = COMPARISONS.get(this.#next.text);
    if (op) {
      this.#position += 1;
      return this.#operands.compare(left, op, this.#operand());
    }
    const negated = this.#take('not');
    if (negated) this.#expect('in');
    else if (!this.#take('in')) {
      // In `count 3` the fault is the missing operator, not the type of `count`.
      if (['word', 'literal'].includes(this.#next.kind)) this.#fail('a comparison, AND or OR');
      return this.#operands.alone(left);
    }
    if (this.#take('[')) return this.#operands.inList(left, negated, this.#items(']'));
    if (this.#take('(')) return this.#operands.inList(left, negated, this.#items(')'));
    return this.#operands.inField(left, negated, this.#operand());
  }

  #items(close: string): Token[] {
    const items: Token[] = [];
    while (!this.#take(close)) {
      items.push(this.#operand());
      if (!this.#take(',') && this.#next.text !== close) this.#fail(`a comma or ${close}`);
    }
    return items;
  }

  #operand(): Token {
    const token = this.#next;
    if (token.kind !== 'word' && token.kind !== 'literal') this.#fail('a field or a value');
    this.#position += 1;
    return token;
  }

  get #next(): Token {
    const last = this.#tokens.at(-1);
    const offset = last ? last.offset + last.text.length : 0;
    return this.#tokens[this.#position] ?? { kind: 'end', text: '', offset };
  }

  #take(text: string): boolean {
    if (this.#next.text !== text) return false;
    this.#position += 1;
    return true;
  }

  #expect(text: string): void {
    if (!this.#take(text)) this.#fail(text);
  }

  #fail(wanted: string): never {
    const { kind, text, offset } = this.#next;
    throw new SyntaxFault(
      offset,
      `Expected ${wanted}, but ${kind === 'end' ? 'it ends here' : `found ${text}`}.`,
    );
  }
}
