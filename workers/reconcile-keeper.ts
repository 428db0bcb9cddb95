import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { RECONCILE_WORKFLOW_ID } from '../workflows/reconcile/messages.ts';
import { joinInstallation } from './installation.ts';
import type { Logger } from './logger.ts';

const LOOK_EVERY_MS = 5000;

/** Ending the reconcile workflow is one click in the Web UI, and Pawl is deaf without it. Returns the way to stop. */
export function keepReconciling(client: Client, dataDir: string, log: Logger): () => Promise<void> {
  const stop = new AbortController();

  async function restartIfEnded(): Promise<void> {
    const { status } = await client.workflow.getHandle(RECONCILE_WORKFLOW_ID).describe();
    if (status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW') return;
    log.warn('The reconcile workflow is not running. Starting it again.');
    await joinInstallation(client, dataDir);
  }

  async function keep(): Promise<void> {
    while (await sleep(LOOK_EVERY_MS, true, { signal: stop.signal }).catch(() => false)) {
      // While Temporal is out of reach the workers say so, and the next look tries again.
      await client.withDeadline(Date.now() + LOOK_EVERY_MS, restartIfEnded).catch(() => {});
    }
  }

  const keeping = keep();
  return () => {
    stop.abort();
    return keeping;
  };
}
