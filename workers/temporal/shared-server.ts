import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { holderSchema, identifySelf, isRunning } from '../../activities/process/identity.ts';
import { withLock } from '../../activities/process/lock.ts';
import { readStored, writeStored } from '../../activities/storage/stored-file.ts';
import { InputError } from '../../config/input-error.ts';
import {
  type EmbeddedTemporal,
  type EmbeddedTemporalOptions,
  startEmbeddedTemporal,
  watchServer,
} from './embedded.ts';
import { liveServerRecord, type ServerRecord } from './running.ts';

const usersSchema = z.object({
  version: z.literal(1),
  users: z.array(z.object({ id: z.string(), process: holderSchema })),
});
type User = z.infer<typeof usersSchema>['users'][number];

export interface SharedTemporal extends Pick<EmbeddedTemporal, 'address' | 'uiUrl' | 'isPrivate' | 'exited'> {
  /** Stops the server, unless another command still uses it. */
  release(): Promise<void>;
}

/** `pawl up` and the runs of one data folder share its server: the first starts it, and the last stops it. */
export async function shareEmbeddedTemporal(options: EmbeddedTemporalOptions): Promise<SharedTemporal> {
  const { dataDir } = options;
  const path = join(dataDir, 'temporal-users.json');
  const self: User = { id: randomUUID(), process: await identifySelf() };
  const withOthers = <T>(work: (others: User[]) => Promise<T>): Promise<T> =>
    withLock(join(dataDir, 'locks'), 'temporal', new AbortController().signal, async () =>
      work((await livingUsers(path)).filter(({ id }) => id !== self.id)),
    );

  const server = await withOthers(async (others) => {
    const inUse = others.length > 0 ? await liveServerRecord(dataDir) : null;
    const started = inUse?.databaseId ? joinServer(inUse, options) : await startEmbeddedTemporal(options);
    await writeStored(path, { version: 1, users: [...others, self] });
    return started;
  });
  const release = (): Promise<void> =>
    withOthers(async (others) => {
      await writeStored(path, { version: 1, users: others });
      if (others.length === 0) await server.stop();
    }).finally(() => server.leave());
  const { address, uiUrl, isPrivate, exited } = server;
  return { address, uiUrl, isPrivate, exited, release };
}

function joinServer(record: ServerRecord, wanted: EmbeddedTemporalOptions): EmbeddedTemporal {
  const { dataDir, namespace, port, onProgress } = wanted;
  if (record.namespace !== namespace) {
    throw new InputError(
      `Another Pawl command uses the Temporal server of ${dataDir} with the namespace "${record.namespace}", not "${namespace}". Wait for it to end, or use the same namespace.`,
    );
  }
  if (![0, record.port].includes(port)) {
    onProgress(
      `Sharing the Temporal server that another Pawl command started, on port ${record.port} and not ${port}.`,
    );
  }
  return watchServer(dataDir, record);
}

async function livingUsers(path: string): Promise<User[]> {
  const users = (await readStored(path, usersSchema))?.users ?? [];
  const alive = await Promise.all(users.map((user) => isRunning(user.process)));
  return users.filter((_user, index) => alive[index]);
}
