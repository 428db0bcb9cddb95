import { ActivityCancellationType, type ActivityOptions } from '@temporalio/workflow';
import type { Lane } from './queues.ts';
import type { Waits } from './waits.ts';

const MINUTE = 60_000;

/** What every activity runs under. A cancellation waits, so no write or process is in flight once work has stopped. */
export function baseOptions(waits: Waits, summary: string): ActivityOptions {
  return {
    summary,
    heartbeatTimeout: waits.heartbeat,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: { initialInterval: waits.retry, maximumInterval: waits.retry * 120 },
  };
}

/** For a call to Linear or GitHub, which any worker can make. */
export function serviceOptions(waits: Waits, summary: string): ActivityOptions {
  return {
    ...baseOptions(waits, summary),
    startToCloseTimeout: 5 * MINUTE,
    scheduleToCloseTimeout: waits.outage,
  };
}

/** A backstop only: an activity ends its own process on time, and reports that as a result. */
export function startToClose(waits: Waits, lane: Lane): number {
  return 60 * MINUTE + { quick: 0, agents: waits.turn, commands: 24 * waits.command }[lane];
}
