import type { Client } from '@temporalio/client';
import { findSigner } from '../activities/secrets/signer.ts';
import { type Config, temporalTarget } from '../config/load.ts';
import { connectClient } from '../workers/temporal/connection.ts';
import { findRunningTemporal } from '../workers/temporal/running.ts';

export interface Temporal {
  client: Client;
  /** The Web UI's page for a workflow. Null where config does not say where the UI is. */
  linkTo: (workflowId: string) => string | null;
}

/** The Temporal of a running `pawl up` or run, or the one that config names. Nothing is asked of it yet. */
export async function findTemporal(
  config: Config,
): Promise<(Pick<Temporal, 'linkTo'> & { address: string }) | null> {
  const { address, namespace } = temporalTarget(config);
  const server = address === null ? await findRunningTemporal(config.dataDir) : { address, uiUrl: null };
  if (server === null) return null;
  const uiUrl = config.temporal.uiUrl ?? server.uiUrl;
  return {
    address: server.address,
    linkTo: (workflowId) =>
      uiUrl && `${uiUrl}/namespaces/${namespace}/workflows/${encodeURIComponent(workflowId)}`,
  };
}

export function notRunning({ file }: Config): string {
  return `Pawl is not running for ${file}. Start it with \`pawl up\`.`;
}

/** The caller closes `client.connection`. */
export async function openTemporal(config: Config): Promise<Temporal> {
  const server = await findTemporal(config);
  if (server === null) throw new Error(notRunning(config));
  const { address, linkTo } = server;
  const signer = await findSigner(config);
  return { client: await connectClient({ ...temporalTarget(config), address }, config.env, signer), linkTo };
}

export async function withTemporal<T>(config: Config, use: (temporal: Temporal) => Promise<T>): Promise<T> {
  const temporal = await openTemporal(config);
  try {
    return await use(temporal);
  } finally {
    await temporal.client.connection.close();
  }
}
