import ms from 'ms';
import { type Cap, type Ledger, type Measure, usageOf } from '../../workflows/shared/ledger.ts';
import { describeUsage } from '../agents/usage-wording.ts';

export function describeAmount(measure: Measure, amount: number): string {
  const counted = (noun: string): string =>
    `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
  return {
    usd: `$${amount.toFixed(2)}`,
    tokens: counted('token'),
    turns: counted('turn'),
    automaticRevisions: counted('automatic revision'),
    time: `${ms(amount, { long: true })} of work`,
  }[measure];
}

export function describeCap({ measure, limit }: Cap, ledger: Ledger): string {
  const spend = [
    describeUsage(usageOf(ledger)),
    ...(ledger.automaticRevisions > 0
      ? [describeAmount('automaticRevisions', ledger.automaticRevisions)]
      : []),
    describeAmount('time', ledger.time),
  ];
  return `The budget of ${describeAmount(measure, limit)} (\`budget.${measure}\`) is used up. Spend in all: ${spend.join(', ')}.`;
}
