import { budgetFor, budgetSchema } from '../../config/budget.ts';

test.each([
  [{ usd: '$7.50' }, { usd: 7.5 }],
  [{ usd: '1,200' }, { usd: 1200 }],
  [{ tokens: '2.5M' }, { tokens: 2_500_000 }],
  [{ tokens: '1_000_000' }, { tokens: 1_000_000 }],
  [{ time: '90m' }, { time: 5_400_000 }],
])('%j is read as people mean it', (written, read) => {
  expect(budgetSchema.parse(written)).toMatchObject(read);
});

test.each([0, -1, '7,50', 'lots', '5 EUR', Infinity, true])('%j is no amount of dollars', (usd) => {
  expect(budgetSchema.safeParse({ usd }).error?.issues[0]?.message).toBe(
    'must be a number above 0, such as 25 or 7.50',
  );
});

test('a run has more turns than an issue, unless config sets them', () => {
  const turns = (written: object) =>
    (['issue', 'run'] as const).map((spender) => budgetFor(spender, budgetSchema.parse(written)).turns);
  expect(turns({})).toEqual([50, 2000]);
  expect(turns({ turns: 7 })).toEqual([7, 7]);
});
