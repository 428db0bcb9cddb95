import { WorkflowNotFoundError } from '@temporalio/client';
import { type Config, temporalTarget } from '../config/load.ts';
import { storedInstallation } from '../workers/installation.ts';
import { INSTALLATION_MEMO, RECONCILE_WORKFLOW_ID } from '../workflows/reconcile/messages.ts';
import { withTemporal } from './temporal.ts';

/** Null before Pawl's first start. On a cluster Temporal is asked, since no worker need ever have run on this machine. */
export async function findInstallation(config: Config): Promise<string | null> {
  if (temporalTarget(config).address === null) return storedInstallation(config.dataDir);
  return withTemporal(config, async ({ client }) => {
    try {
      const { memo } = await client.workflow.getHandle(RECONCILE_WORKFLOW_ID).describe();
      const id = memo?.[INSTALLATION_MEMO];
      return typeof id === 'string' ? id : null;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    }
  });
}
