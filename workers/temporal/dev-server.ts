import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { identify, type ProcessIdentity } from '../../activities/process/identity.ts';
import { InputError } from '../../config/input-error.ts';
import { packageRoot } from '../../config/package-root.ts';
import { devServerHelp } from './cli-help.ts';
import type { GateOrder } from './gate-main.ts';
import { LOOPBACK, type Ports, portThatBrowsersRefuse } from './ports.ts';

const GATE = join(packageRoot, 'dist', 'workers', 'temporal', 'gate-main.js');
const NOBODY = 65_534;

export const DYNAMIC_CONFIG = {
  'frontend.enableServerVersionCheck': false,
  // Its HTTP API would start a workflow for any web page, and Pawl has no use for it.
  'frontend.httpAllowedHosts': '["none.invalid"]',
  // By default no timer or retry fires in less than a second.
  'history.timerProcessorMaxTimeShift': '"100ms"',
  // The defaults ration a shared cluster, and here only add waiting.
  'history.transferProcessorMaxPollRPS': 500,
  'frontend.namespaceRPS.visibility': 1000,
  // Priority holds only within a partition.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'matching.useNewMatcher': true,
  // The default range is 1 to 5. A task with no key takes the middle one, here 4.
  'matching.priorityLevels': 7,
};

// Safe against a crash of the server; a power cut can lose the last commits.
const SQLITE_PRAGMAS = ['journal_mode=WAL', 'synchronous=NORMAL'];

// A CLI that lacks this flag refuses it, and has no news feed.
const NO_NEWS = '--ui-disable-news-fetch';

export interface DevServerSettings extends Ports {
  cli: string;
  dataDir: string;
  namespace: string;
}

export function databasePath(dataDir: string): string {
  return resolve(dataDir, 'temporal', 'temporal.db');
}

function logPath(dataDir: string): string {
  return resolve(dataDir, 'temporal', 'server.log');
}

export interface DevServer {
  /** Leads the group of the gate and the server, and ends when either does. */
  process: ProcessIdentity;
  /** Other users of the machine cannot reach it. */
  isPrivate: boolean;
}

/** In a process group of its own, so that Ctrl-C does not take the server from workers that still drain. */
export async function spawnDevServer(settings: DevServerSettings): Promise<DevServer> {
  const { cli, dataDir, port, uiPort } = settings;
  const database = databasePath(dataDir);
  const folder = dirname(database);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(database)) {
    for (const suffix of ['-wal', '-shm']) await rm(database + suffix, { force: true });
  }
  if (existsSync(logPath(dataDir))) await rename(logPath(dataDir), `${logPath(dataDir)}.previous`);

  const log = await open(logPath(dataDir), 'w', 0o600);
  const listeners: Server[] = [];
  const listenOn = async (wanted: number): Promise<Server> => {
    const listener = createServer((socket) => socket.destroy()).listen(wanted, LOOPBACK);
    listeners.push(listener);
    await once(listener, 'listening');
    return listener;
  };
  try {
    const ui = await listenOn(uiPort);
    const wrapper = await ownNetwork(uiPort);
    const isPrivate = wrapper.length > 0;
    const hiddenUiPort = isPrivate ? uiPort : await portThatBrowsersRefuse();
    const orders: [GateOrder, Server?][] = [[{ do: 'guardUi', to: hiddenUiPort, isPrivate }, ui]];
    if (isPrivate) orders.push([{ do: 'guardGrpc', to: port }, await listenOn(port)]);
    orders.push([{ do: 'start', cli, args: await devServerArguments(settings, hiddenUiPort) }]);

    const [program, ...args] = [...wrapper, process.execPath, GATE];
    const child = spawn(program, args, {
      cwd: folder,
      detached: true,
      stdio: ['ignore', log.fd, log.fd, 'ipc'],
      // With this HOME the CLI reads none of the user's own Temporal settings.
      env: { PATH: process.env['PATH'], HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: '1' },
    });
    await once(child, 'spawn');
    // The gate hangs up once it has all its orders. A send fails only if it has died, which the caller finds out.
    const hungUp = once(child, 'disconnect');
    const identity = child.pid === undefined ? null : await identify(child.pid);
    for (const [order, listener] of orders) child.send(order, listener, () => {});
    await hungUp;
    // Another Pawl may still need the server when this one is done.
    child.unref();
    if (!identity) throw await startFailure(dataDir, 'ended as it started');
    return { process: identity, isPrivate };
  } finally {
    for (const listener of listeners) listener.close();
    await log.close();
  }
}

/** The words that put a program in a network of its own, if from there it can see this port's owner. Else none. */
async function ownNetwork(listeningPort: number): Promise<string[]> {
  const bubblewrap = process.platform === 'linux' ? await which('bwrap', { nothrow: true }) : null;
  if (bubblewrap === null) return [];
  // In a user namespace every other user shows as `nobody`.
  const asAnother = process.getuid?.() === NOBODY ? ['--unshare-user', '--uid', '0'] : [];
  const args = ['--dev-bind', '/', '/', '--unshare-net', ...asAnother, '--'];
  const probe = ['/bin/sh', '-c', 'cat /proc/$PPID/net/tcp'];
  const table = await promisify(execFile)(bubblewrap, [...args, ...probe], {
    env: { PATH: process.env['PATH'] },
    maxBuffer: Infinity,
  }).then(
    ({ stdout }) => stdout,
    () => '',
  );
  const row = `0100007F:${listeningPort.toString(16).toUpperCase().padStart(4, '0')} `;
  return table.includes(row) ? [bubblewrap, ...args] : [];
}

async function devServerArguments(
  { cli, dataDir, namespace, port }: DevServerSettings,
  uiPort: number | null,
): Promise<string[]> {
  return [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    uiPort === null ? '--headless' : `--ui-port=${uiPort}`,
    `--namespace=${namespace}`,
    `--db-filename=${databasePath(dataDir)}`,
    '--log-level=warn',
    ...SQLITE_PRAGMAS.map((pragma) => `--sqlite-pragma=${pragma}`),
    ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${value}`),
    ...((await devServerHelp(cli))?.includes(NO_NEWS) ? [NO_NEWS] : []),
  ];
}

export async function startFailure(dataDir: string, what: string): Promise<InputError> {
  const log = await readFile(logPath(dataDir), 'utf8');
  return new InputError(
    [
      `The embedded Temporal server ${what}. Its log, ${logPath(dataDir)}, ends:`,
      log.trim().slice(-1500),
      `If its database is damaged, restore ${databasePath(dataDir)} or move it away.`,
    ].join('\n'),
  );
}
