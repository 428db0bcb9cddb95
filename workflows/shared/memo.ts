import { upsertMemo } from '@temporalio/workflow';

/**
 * It writes even what the memo holds already. Replay checks every write, so one that hung on a comparison would make
 * a running workflow depend on the wording and the fields of what it shows.
 */
export function showInMemo(key: string, value: object): void {
  upsertMemo({ version: 1, [key]: value });
}
