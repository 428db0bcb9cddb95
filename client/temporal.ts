import type { Client } from '@temporalio/client';
import { type Config, temporalTarget } from '../config/load.ts';
import { connectClient } from '../workers/temporal/connection.ts';
import { findRunningTemporal } from '../workers/temporal/running.ts';

export interface Temporal {
  client: Client;
  /** The Web UI's page for a workflow. Null where config does not say where the UI is. */
  linkTo: (workflowId: string) => string | null;
}

/** The Temporal of a running `pawl up`, or the one that config names. The caller closes `client.connection`. */
export async function openTemporal(config: Config): Promise<Temporal> {
  const { address, namespace } = temporalTarget(config);
  const server = address === null ? await findRunningTemporal(config.dataDir) : { address, uiUrl: null };
  if (server === null) throw new Error(`Pawl is not running for ${config.file}. Start it with \`pawl up\`.`);
  const uiUrl = config.temporal.uiUrl ?? server.uiUrl;
  return {
    client: await connectClient({ address: server.address, namespace }, config.env),
    linkTo: (workflowId) =>
      uiUrl && `${uiUrl}/namespaces/${namespace}/workflows/${encodeURIComponent(workflowId)}`,
  };
}

export async function withTemporal<T>(config: Config, use: (temporal: Temporal) => Promise<T>): Promise<T> {
  const temporal = await openTemporal(config);
  try {
    return await use(temporal);
  } finally {
    await temporal.client.connection.close();
  }
}
