import fc from 'fast-check';
import {
  type Amounts,
  capReached,
  emptyLedger,
  grantMore,
  joinLedgers,
  type Ledger,
  leftOf,
  MEASURES,
  usageOf,
  usedOf,
  withSpend,
} from '../../../workflows/shared/ledger.ts';

const BUDGET: Amounts = { usd: 10, tokens: 1000, turns: 5, automaticRevisions: 2, time: 60_000 };
const spend = (costUsd: number | null, tokens: number) => ({ costUsd, inputTokens: tokens, outputTokens: 0 });
const spent = (costUsd: number | null, tokens: number) =>
  withSpend(emptyLedger(), 'builder', spend(costUsd, tokens));

test.each<[string, Ledger]>([
  ['usd', spent(10, 1)],
  ['tokens', spent(null, 1000)],
  ['turns', { ...emptyLedger(), turns: 5 }],
  ['automaticRevisions', { ...emptyLedger(), automaticRevisions: 2 }],
  ['time', { ...emptyLedger(), time: 60_001 }],
])('the cap on %s is reached, and a grant gives a whole budget and forgets nothing', (measure, ledger) => {
  expect(capReached(ledger, BUDGET, MEASURES)).toEqual({ measure, limit: BUDGET[measure] });
  expect(leftOf(grantMore(ledger), BUDGET)).toEqual(BUDGET);
  expect(usedOf(grantMore(ledger))).toEqual(usedOf(ledger));
});

test('an unknown cost shows as unknown, and the known cost still counts towards the cap', () => {
  const ledger = withSpend(spent(10, 1), 'planner', spend(null, 1));
  expect(usageOf(ledger).costUsd).toBeNull();
  expect(capReached(ledger, BUDGET, MEASURES)?.measure).toBe('usd');
});

test('a price that comes late replaces the unknown', () => {
  expect(usageOf(withSpend(spent(null, 500), 'builder', spend(2, 500))).costUsd).toBe(2);
});

test('each thread counts once, however its totals are repeated, reordered or split between two copies', () => {
  const report = fc.record({ thread: fc.constantFrom('a', 'b', 'c'), total: fc.nat(50), copy: fc.boolean() });
  const property = fc.property(fc.array(report), (reports) => {
    const copy = (which: boolean) =>
      reports
        .filter((each) => each.copy === which)
        .reduce(
          (ledger, { thread, total }) => withSpend(ledger, thread, spend(total * 2, total)),
          emptyLedger(),
        );
    const highest = (thread: string) =>
      Math.max(0, ...reports.filter((each) => each.thread === thread).map(({ total }) => total));
    const tokens = highest('a') + highest('b') + highest('c');
    const joined = joinLedgers(copy(true), copy(false));
    expect(usedOf(joined)).toMatchObject({ tokens, usd: tokens * 2 });
    expect(joinLedgers(joined, copy(true))).toEqual(joined);
  });
  fc.assert(property, { seed: 4 });
});

test('a copy from before a grant does not take the grant back', () => {
  const before = { ...spent(10, 1), turns: 5 };
  expect(leftOf(joinLedgers(grantMore(before), before), BUDGET)).toEqual(BUDGET);
});
