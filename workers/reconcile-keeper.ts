import type { Client } from '@temporalio/client';
import type { Signer } from '../activities/secrets/signer.ts';
import { RECONCILE_WORKFLOW_ID } from '../workflows/reconcile/messages.ts';
import { joinInstallation } from './installation.ts';
import type { Logger } from './logger.ts';
import { repeat } from './repeat.ts';

const LOOK_EVERY_MS = 5000;

/** Ending the reconcile workflow is one click in the Web UI, and Pawl is deaf without it. Returns the way to stop. */
export function keepReconciling(
  client: Client,
  dataDir: string,
  signer: Signer,
  log: Logger,
): () => Promise<void> {
  async function restartIfEnded(): Promise<void> {
    const { status } = await client.workflow.getHandle(RECONCILE_WORKFLOW_ID).describe();
    if (status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW') return;
    log.warn('The reconcile workflow is not running. Starting it again.');
    await joinInstallation(client, dataDir, signer);
  }

  // While Temporal is out of reach the workers say so, and the next look tries again.
  return repeat(LOOK_EVERY_MS, () =>
    client.withDeadline(Date.now() + LOOK_EVERY_MS, restartIfEnded).catch(() => {}),
  );
}
