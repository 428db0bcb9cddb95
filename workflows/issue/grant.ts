import { grantMore, type Ledger } from '../shared/ledger.ts';
import type { StatusEntry } from './facts.ts';
import type { Claimed } from './situation.ts';

/** The ledger of an issue that has been sent back in. Only a person, who was shown the spend, grants more. */
export function ledgerOnReturn({ issue, record, trail }: Claimed): Ledger {
  if (record.blockedBy !== 'over_budget') return record.ledger;
  const blockedAt = trail.findLast(({ status }) => status === 'blocked')?.at ?? '';
  const isReturn = ({ status, at, actor }: StatusEntry): boolean =>
    status === issue.status && at > blockedAt && actor !== undefined;
  // Only the history tells an app's user from a person; a webhook names both as users.
  const move = issue.movers.find(isReturn) ?? trail.findLast(isReturn);
  return move?.actor?.app ? record.ledger : grantMore(record.ledger);
}
