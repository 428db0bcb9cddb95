import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { msToTs } from '@temporalio/common';
import { messageOf } from '../../activities/failures.ts';
import { isRunning, type ProcessIdentity } from '../../activities/process/identity.ts';
import { endProcessGroup } from '../../activities/process/process-group.ts';
import { writeStored } from '../../activities/storage/stored-file.ts';
import { askOnce } from './connection.ts';
import { databasePath, spawnDevServer, startFailure } from './dev-server.ts';
import { findTemporalCli } from './find-cli.ts';
import { choosePorts, type Ports } from './ports.ts';
import {
  endpointsOf,
  fileId,
  lastServerRecord,
  liveServerRecord,
  type ServerRecord,
  serverRecordPath,
  type TemporalEndpoints,
} from './running.ts';

const RETENTION_SECONDS = 90 * 24 * 60 * 60;
const START_TIMEOUT_MS = 60_000;

export interface EmbeddedTemporalOptions extends Ports {
  dataDir: string;
  namespace: string;
  cli?: string;
  onProgress: (message: string) => void;
}

export interface EmbeddedTemporal extends TemporalEndpoints {
  /** Other users of the machine cannot reach it. */
  isPrivate: boolean;
  /** Resolves once the server has died, or was stopped or left. */
  exited: Promise<void>;
  stop(): Promise<void>;
  /** Lets it run on. */
  leave(): Promise<void>;
}

/** The caller knows that nobody uses this folder's server, so one that already runs here is the orphan of a killed Pawl. */
export async function startEmbeddedTemporal(options: EmbeddedTemporalOptions): Promise<EmbeddedTemporal> {
  return watchServer(options.dataDir, (await adoptOrphan(options)) ?? (await startServer(options)));
}

export function watchServer(dataDir: string, record: ServerRecord): EmbeddedTemporal {
  const watching = new AbortController();
  const exited = untilExit(record.process, watching.signal);
  const leave = (): Promise<void> => {
    watching.abort();
    return exited;
  };
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= endServer(dataDir, record).finally(leave));
  return { ...endpointsOf(record), isPrivate: record.isPrivate ?? false, exited, stop, leave };
}

async function adoptOrphan(options: EmbeddedTemporalOptions): Promise<ServerRecord | null> {
  const orphan = await lastServerRecord(options.dataDir);
  if (!orphan) return null;
  if (!(await isRunning(orphan.process))) {
    // The rest of its group may live on, and hold the database.
    await endServer(options.dataDir, orphan);
    return null;
  }
  const unfit = await whyUnfit(orphan, options);
  const name = `the Temporal server that an earlier Pawl left running (pid ${orphan.process.pid})`;
  options.onProgress(unfit ? `Ending ${name}: ${unfit}.` : `Going on with ${name}.`);
  if (!unfit) return orphan;
  await endServer(options.dataDir, orphan);
  return null;
}

async function whyUnfit(orphan: ServerRecord, wanted: EmbeddedTemporalOptions): Promise<string | null> {
  if (orphan.databaseId === null) return 'its start was cut short';
  if (orphan.isPrivate === undefined) return 'it takes orders from anyone';
  if (orphan.databaseId !== (await fileId(databasePath(wanted.dataDir)))) {
    return 'its database was deleted or replaced';
  }
  if (![0, orphan.port].includes(wanted.port) || ![0, orphan.uiPort].includes(wanted.uiPort)) {
    return 'the ports have changed';
  }
  if (orphan.namespace !== wanted.namespace) return 'the namespace has changed';
  return prepareNamespace(orphan).then(
    () => null,
    () => 'it does not answer',
  );
}

async function startServer(options: EmbeddedTemporalOptions): Promise<ServerRecord> {
  const { dataDir, namespace, onProgress } = options;
  const cli = await findTemporalCli({ cli: options.cli, onProgress });
  const ports = await choosePorts(options);
  const starting: ServerRecord = {
    version: 1,
    ...(await spawnDevServer({ cli, dataDir, namespace, ...ports })),
    ...ports,
    namespace,
    dataDirId: await fileId(dataDir),
    databaseId: null,
  };
  try {
    // Before it is ready, so that a Pawl killed during the wait leaves no server unaccounted for.
    await writeStored(serverRecordPath(dataDir), starting);
    await untilReady(dataDir, starting);
    const ready = { ...starting, databaseId: await fileId(databasePath(dataDir)) };
    await writeStored(serverRecordPath(dataDir), ready);
    return ready;
  } catch (error) {
    await endServer(dataDir, starting);
    throw error;
  }
}

async function untilReady(dataDir: string, server: ServerRecord): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  let cause = '';
  while (Date.now() < deadline) {
    if (!(await isRunning(server.process))) throw await startFailure(dataDir, 'ended as it started');
    try {
      return await prepareNamespace(server);
    } catch (error) {
      cause = messageOf(error);
    }
    await sleep(50);
  }
  throw await startFailure(dataDir, `was not ready after ${START_TIMEOUT_MS / 1000} s (${cause})`);
}

/** The dev server forgets a finished workflow after a day, and has no flag for that. */
async function prepareNamespace(server: ServerRecord): Promise<void> {
  const { namespace } = server;
  await askOnce({ address: endpointsOf(server).address, tls: false }, async ({ workflowService }) => {
    const { config } = await workflowService.describeNamespace({ namespace });
    if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= RETENTION_SECONDS) return;
    const workflowExecutionRetentionTtl = msToTs(RETENTION_SECONDS * 1000);
    await workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl } });
  });
}

/** An adopted server is not our child, so no event tells of its end. */
async function untilExit(server: ProcessIdentity, stopped: AbortSignal): Promise<void> {
  while (!stopped.aborted && (await isRunning(server))) {
    await sleep(1000, undefined, { signal: stopped }).catch(() => undefined);
  }
}

async function endServer(dataDir: string, server: ServerRecord): Promise<void> {
  await endProcessGroup(server.process);
  // A record that names another live server belongs to a later start.
  if (!(await liveServerRecord(dataDir))) await rm(serverRecordPath(dataDir), { force: true });
}
