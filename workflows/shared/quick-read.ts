import { CancellationScope, proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import { serviceOptions } from './activity-options.ts';
import type { Waits } from './waits.ts';

/** No signal reaches a workflow during a local activity, so this try is kept short. */
const FIRST_TRY_MS = 2000;

/**
 * A read that someone is waiting for. Its first try is a local activity, which saves a round trip through Temporal.
 * If that fails in any way it goes as any other call does, with retries that last through an outage.
 */
export async function quickRead<Activities extends object, T>(
  waits: Waits,
  summary: string,
  read: (activities: Activities) => Promise<T>,
): Promise<T> {
  const once = { summary, startToCloseTimeout: FIRST_TRY_MS, retry: { maximumAttempts: 1 } };
  try {
    return await read(proxyLocalActivities(once) as Activities);
  } catch (error) {
    if (CancellationScope.current().consideredCancelled) throw error;
    return read(proxyActivities(serviceOptions(waits, summary)) as Activities);
  }
}
