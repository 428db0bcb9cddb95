import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectClient } from '../../workers/temporal/connection.ts';
import { startEmbeddedTemporal } from '../../workers/temporal/embedded.ts';

export type TestTemporal = Awaited<ReturnType<typeof startTestTemporal>>;

/** A real embedded server on free ports, with a client. `stop` ends both and removes the folder. */
export async function startTestTemporal(namespace = 'default', cli?: string) {
  const dataDir = await mkdtemp(join(tmpdir(), 'pawl-temporal-'));
  const server = await startEmbeddedTemporal({
    dataDir,
    namespace,
    cli,
    port: 0,
    uiPort: 0,
    onProgress() {},
  });
  const client = await connectClient({ address: server.address, namespace }, {});
  const stop = async () => {
    await client.connection.close();
    await server.stop();
    await rm(dataDir, { recursive: true, force: true });
  };
  return { address: server.address, uiUrl: server.uiUrl, namespace, dataDir, client, stop };
}
