import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { messageOf } from '../activities/failures.ts';
import { RECONCILE_WORKFLOW_ID } from '../workflows/reconcile/messages.ts';
import { joinInstallation } from './installation.ts';
import type { Logger } from './logger.ts';

const PAUSE_MS = 1000;

/** Ending the reconcile workflow is one click in the Web UI, and Pawl is deaf without it. Returns the way to stop. */
export function keepReconciling(client: Client, dataDir: string, log: Logger): () => Promise<void> {
  const stop = new AbortController();
  const { signal } = stop;
  const keeping = client.withAbortSignal(signal, async () => {
    while (!signal.aborted) {
      // It has no result, so this returns only once it was ended or Temporal is out of reach.
      const cause = await client.workflow.getHandle(RECONCILE_WORKFLOW_ID).result().catch(messageOf);
      await sleep(PAUSE_MS, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      log.warn({ cause }, 'The reconcile workflow is not running. Starting it again.');
      await joinInstallation(client, dataDir).catch(() => {});
    }
  });
  return () => {
    stop.abort();
    return keeping;
  };
}
