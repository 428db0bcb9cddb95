import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import { readStored, writeStored } from '../activities/storage/stored-file.ts';
import {
  INSTALLATION_MEMO,
  RECONCILE_WORKFLOW,
  RECONCILE_WORKFLOW_ID,
} from '../workflows/reconcile/messages.ts';
import { SHARED_QUEUE } from '../workflows/shared/queues.ts';

const installationSchema = z.object({ version: z.literal(1), id: z.string() });

/** The id that this data folder last worked under, or null before its first start. */
export async function storedInstallation(dataDir: string): Promise<string | null> {
  return (await readStored(join(dataDir, 'installation.json'), installationSchema))?.id ?? null;
}

/**
 * Starts the reconcile workflow if it is not running, and returns the installation's id. Temporal tells the id
 * to a host that joins, and a host tells it to a Temporal that lost its database.
 */
export async function joinInstallation(client: Client, dataDir: string): Promise<string> {
  const handle = await client.workflow.start(RECONCILE_WORKFLOW, {
    workflowId: RECONCILE_WORKFLOW_ID,
    taskQueue: SHARED_QUEUE,
    workflowIdConflictPolicy: 'USE_EXISTING',
    staticSummary: 'Finds what webhooks missed',
    memo: { [INSTALLATION_MEMO]: (await storedInstallation(dataDir)) ?? randomUUID() },
  });
  const id = z.string().parse((await handle.describe()).memo?.[INSTALLATION_MEMO]);
  await writeStored(join(dataDir, 'installation.json'), { version: 1, id });
  return id;
}
