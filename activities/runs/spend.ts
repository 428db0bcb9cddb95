import type { Usage } from '../../workflows/shared/agent-turn.ts';
import { usageOf } from '../../workflows/shared/ledger.ts';
import { openAccounts } from '../budget/accounts.ts';

/** All that a run has spent in its life, turns that were cut short included. Its ledger is the only count of that. */
export async function spendOf(dataDir: string, ledgerId: string): Promise<Usage> {
  return usageOf((await openAccounts(dataDir).update(ledgerId, (account) => account)).ledger);
}
