import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import type { Signer } from '../activities/secrets/signer.ts';
import { readStored, writeStored } from '../activities/storage/stored-file.ts';
import {
  INSTALLATION_MEMO,
  RECONCILE_WORKFLOW,
  RECONCILE_WORKFLOW_ID,
} from '../workflows/reconcile/messages.ts';
import { SHARED_QUEUE } from '../workflows/shared/queues.ts';

const installationSchema = z.object({ version: z.literal(1), id: z.string() });

const SIGNATURE_MEMO = 'installationSignature';

/** The id that this data folder last worked under, or null before its first start. */
export async function storedInstallation(dataDir: string): Promise<string | null> {
  return (await readStored(join(dataDir, 'installation.json'), installationSchema))?.id ?? null;
}

/** A memo is no part of a start's signature, and this one says whose issues Pawl works on. */
export function installationMemo(signer: Signer, id: unknown): Record<string, unknown> {
  return { [INSTALLATION_MEMO]: id, [SIGNATURE_MEMO]: signer.sign([INSTALLATION_MEMO, id]) };
}

/**
 * Starts the reconcile workflow if it is not running, and returns the installation's id. Temporal tells the id
 * to a host that joins, and a host tells it to a Temporal that lost its database.
 */
export async function joinInstallation(client: Client, dataDir: string, signer: Signer): Promise<string> {
  const own = installationMemo(signer, (await storedInstallation(dataDir)) ?? randomUUID());
  for (const workflowIdConflictPolicy of ['USE_EXISTING', 'TERMINATE_EXISTING'] as const) {
    const handle = await client.workflow.start(RECONCILE_WORKFLOW, {
      workflowId: RECONCILE_WORKFLOW_ID,
      taskQueue: SHARED_QUEUE,
      workflowIdConflictPolicy,
      staticSummary: 'Finds what webhooks missed',
      memo: own,
    });
    const { memo = {} } = await handle.describe();
    if (!signer.verify(memo[SIGNATURE_MEMO], [INSTALLATION_MEMO, memo[INSTALLATION_MEMO]])) continue;
    const id = z.string().parse(memo[INSTALLATION_MEMO]);
    await writeStored(join(dataDir, 'installation.json'), { version: 1, id });
    return id;
  }
  throw new Error(`Something other than Pawl keeps starting the workflow "${RECONCILE_WORKFLOW_ID}".`);
}
