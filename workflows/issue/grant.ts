import { condition } from '@temporalio/workflow';
import { grantMore, type Ledger } from '../shared/ledger.ts';
import { type Mover, moverInto } from './approval.ts';
import type { Observer } from './observer.ts';
import type { Claimed, Situation } from './situation.ts';
import { isActive } from './status.ts';

/** A read can show a move before its webhook tells who made it. */
const WEBHOOK_LAG_MS = 10_000;

/** The ledger of an issue that has been sent back in. Only a person, who was shown the spend, grants more. */
export function ledgerOnReturn(situation: Claimed): Ledger {
  const { blockedBy, ledger } = situation.record;
  return blockedBy === 'over_budget' && returnerOf(situation)?.actor.app === false
    ? grantMore(ledger)
    : ledger;
}

/** Learns what it can of who moved an issue out of Blocked, where a grant depends on that. */
export async function identifyReturner(observer: Observer, { issue, record }: Situation): Promise<void> {
  if (record?.blockedBy !== 'over_budget' || record.status !== 'blocked' || !isActive(issue.status)) return;
  const { memory } = observer;
  const returner = (): Mover | null => returnerOf({ issue, record, pullRequest: null, trail: memory.trail });
  await condition(() => returner() !== null, WEBHOOK_LAG_MS);
  const mover = returner();
  if (mover !== null) await observer.isApp(mover);
}

function returnerOf(situation: Claimed): Mover | null {
  const blockedAt = situation.trail.findLast(({ status }) => status === 'blocked')?.at ?? '';
  return moverInto(situation, situation.issue.status, blockedAt);
}
