import fc from 'fast-check';
import type { FieldType } from '../../../config/lifecycle/field-types.ts';
import { MAX_DEPTH, parsePredicate } from '../../../config/lifecycle/parse-predicate.ts';
import { canHold } from '../../../config/lifecycle/possible.ts';
import { holds, unmetParts } from '../../../workflows/lifecycle/evaluate.ts';
import type { Fields } from '../../../workflows/lifecycle/predicate.ts';
import { printPredicate } from '../../../workflows/lifecycle/print.ts';

const TYPES = new Map<string, FieldType>([
  ['a', { kind: 'boolean', required: false }],
  ['n', { kind: 'integer', required: false }],
  ['m', { kind: 'integer', required: true }],
  ['e', { kind: 'enum', required: true, values: ['red', 'blue'] }],
  ['x', { kind: 'number', required: false }],
  ['t', { kind: 'text', required: false }],
  ['red', { kind: 'text', required: false }],
  ['tags', { kind: 'list', required: true }],
]);
const SEEDED = { seed: 6, numRuns: 300 };

function parse(source: string) {
  const parsed = parsePredicate(source, TYPES);
  if ('faults' in parsed) throw new Error(`${source}: ${parsed.faults[0]!.message}`);
  return parsed.predicate;
}

type Row = { a: boolean | null; n: number | null; m: number; e: string };
const NUMBERS = [-1, 0, 1, 2, 3, 4];
const ROWS: Row[] = [true, false, null].flatMap((a) =>
  [null, ...NUMBERS].flatMap((n) => NUMBERS.flatMap((m) => ['red', 'blue'].map((e) => ({ a, n, m, e })))),
);

/** Text, with its meaning written apart from the engine. `level` is how tightly it binds. */
type Sample = { text: string; level: number; truth: (row: Row) => boolean };
const TESTS: Record<string, Sample['truth']> = {
  TRUE: () => true,
  false: () => false,
  a: ({ a }) => a === true,
  'a == false': ({ a }) => a === false,
  'n = null': ({ n }) => n === null,
  'n != 1': ({ n }) => n !== 1,
  'n<2': ({ n }) => n !== null && n < 2,
  '1 <= n': ({ n }) => n !== null && n >= 1,
  'n > m': ({ n, m }) => n !== null && n > m,
  'm >= 2': ({ m }) => m >= 2,
  'm = null': () => false,
  'n in [1, 2, null]': ({ n }) => n === 1 || n === 2 || n === null,
  'e Not In (red)': ({ e }) => e !== 'red',
  "e = 'blue'": ({ e }) => e === 'blue',
  'red = e': ({ e }) => e === 'red',
};
const wrap = ({ text, level }: Sample, least: number) => (level < least ? `(${text})` : text);
const { sample } = fc.letrec<{ sample: Sample }>((tie) => {
  const pair = (word: string, level: number, join: (a: boolean, b: boolean) => boolean) =>
    fc.tuple(tie('sample'), tie('sample'), fc.mixedCase(fc.constant(word))).map(([left, right, spelt]) => ({
      text: `${wrap(left, level)} ${spelt} ${wrap(right, level)}`,
      level,
      truth: (row: Row) => join(left.truth(row), right.truth(row)),
    }));
  return {
    sample: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...Object.entries(TESTS).map(([text, truth]) => ({ text, truth, level: 3 }))),
      tie('sample').map((inner) => ({
        text: `not ${wrap(inner, 2)}`,
        level: 2,
        truth: (row: Row) => !inner.truth(row),
      })),
      pair('and', 1, (a, b) => a && b),
      pair('or', 0, (a, b) => a || b),
    ),
  };
});

test('the parser, the printer, the evaluator and the search for a solution agree with a truth table', () => {
  let impossible = 0;
  fc.assert(
    fc.property(sample, ({ text, truth }) => {
      const predicate = parse(text);
      expect(parse(printPredicate(predicate))).toEqual(predicate);
      expect(ROWS.filter((row) => holds(predicate, row) !== truth(row))).toEqual([]);
      for (const row of [ROWS[0]!, ROWS[150]!])
        expect(unmetParts(predicate, row).length === 0).toBe(truth(row));
      expect(canHold(predicate, TYPES)).toBe(ROWS.some(truth));
      if (!ROWS.some(truth)) impossible += 1;
    }),
    SEEDED,
  );
  expect(impossible).toBeGreaterThan(10);
});

test('any text and any number survive printing', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary' }),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      (t, x) => {
        const predicate = parse(`t = ${JSON.stringify(t)} AND x = ${x}`);
        expect(holds(parse(printPredicate(predicate)), { t, x })).toBe(true);
      },
    ),
    SEEDED,
  );
});

test('no input makes the parser crash', () => {
  const word = fc.constantFrom(
    ...'( ) [ ] , = != < not in AND or a n e tags red null 1 1e999 "x" " \' \\ # constructor'.split(' '),
  );
  const soup = fc
    .array(fc.oneof({ arbitrary: word, weight: 9 }, fc.string({ unit: 'binary' })))
    .map((words) => words.join(' '));
  fc.assert(
    fc.property(soup, (source) => {
      const parsed = parsePredicate(source, TYPES);
      if ('faults' in parsed) expect(parsed.faults[0]!.offset).toBeLessThanOrEqual(source.length);
      else expect(parse(printPredicate(parsed.predicate))).toEqual(parsed.predicate);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test.each<[string, Fields, string[]]>([
  ['n <= 400 AND a AND t != ""', { n: 612, a: true, t: '' }, ['n <= 400 (n is 612)', 't != "" (t is "")']],
  ['n <= 400', {}, ['n <= 400 (n is null)']],
  ['n <= 400', { n: '3' }, ['n <= 400 (n is "3")']],
  ['a or n = 1', { n: 2 }, ['a OR n = 1 (a is null, n is 2)']],
  ['"Bug" not in tags', { tags: ['bug'] }, ['"bug" not in tags (tags is ["bug"])']],
])('%s says which part fails on %j', (source, fields, unmet) => {
  expect(unmetParts(parse(source), fields)).toEqual(unmet);
});

test.each([
  ['t = null AND t != null', false],
  ['m = null', false],
  ['n > 1 AND n < 2', false],
  ['x > 1 AND x < 2', true],
  ['x > 1 AND x < n AND n < m AND m < 4', true],
  ['n > m AND m > n', false],
  ['e not in [red, blue]', false],
  ['t > "a" AND t < "aa"', true],
  ['t < ""', false],
  ['x > 1e300', true],
  ['"p" in tags AND "q" not in tags', true],
  ['"p" in tags AND "P" not in tags', false],
])('%s can hold: %s', (source, possible) => {
  expect(canHold(parse(source), TYPES)).toBe(possible);
});

test.each([
  ['n = ', 3, 'Expected a field or a value'],
  ['(a', 2, 'Expected )'],
  ['a && a', 2, 'Write AND instead'],
  ['t = "x', 4, 'no closing "'],
  ['process.exit(1)', 7, 'Unexpected "."'],
  ['n 3', 2, 'Expected a comparison'],
  ['tag = 1', 0, 'Did you mean tags?'],
  ['e = blu', 4, 'Did you mean blue?'],
  ['e in ["blu"]', 6, 'Did you mean blue?'],
  ['n = "1"', 4, 'Type mismatch'],
  ['t', 0, 'Type mismatch'],
  ['e < red', 0, 'has no order'],
  ['1 in t', 5, 'not a list'],
])('%s is refused at %d', (source, offset, words) => {
  expect(parsePredicate(source, TYPES)).toMatchObject({
    faults: [{ offset, message: expect.stringContaining(words) }],
  });
});

test('nesting is taken up to the stated depth, and refused past it', () => {
  const nested = (depth: number) => `${'('.repeat(depth)}a${')'.repeat(depth)}`;
  expect(parse(nested(MAX_DEPTH))).toEqual(parse('a'));
  for (const source of [nested(MAX_DEPTH + 1), nested(100_000), `${'NOT '.repeat(4000)}a`])
    expect(parsePredicate(source, TYPES)).toMatchObject({
      faults: [{ message: expect.stringMatching(/deep/) }],
    });
});
