import { WorkflowNotFoundError } from '@temporalio/client';
import { requireIssueSetup } from '../../config/credentials.ts';
import { InputError } from '../../config/input-error.ts';
import { type Config, temporalTarget } from '../../config/load.ts';
import { storedInstallation } from '../../workers/installation.ts';
import { INSTALLATION_MEMO, RECONCILE_WORKFLOW_ID } from '../../workflows/reconcile/messages.ts';
import type { IssueOrder } from '../../workflows/shared/run-issue.ts';
import { withTemporal } from '../temporal.ts';
import { targetOf } from './linear-target.ts';

/** What `--issue TEAM` needs. It is checked before any agent is paid. */
export async function issueOrderOf(config: Config, given: string, repo: string): Promise<IssueOrder> {
  const { team } = targetOf(config, given, repo);
  requireIssueSetup(config);
  const installation =
    temporalTarget(config).address === null
      ? await storedInstallation(config.dataDir)
      : await clusterInstallation(config);
  if (installation === null)
    throw new InputError(
      `--issue hands the issue to \`pawl up\`, which has never run with ${config.file}. Start it once.`,
    );
  return { team, installation };
}

function clusterInstallation(config: Config): Promise<string | null> {
  return withTemporal(config, async ({ client }) => {
    try {
      const id = (await client.workflow.getHandle(RECONCILE_WORKFLOW_ID).describe()).memo?.[
        INSTALLATION_MEMO
      ];
      return typeof id === 'string' ? id : null;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    }
  });
}
