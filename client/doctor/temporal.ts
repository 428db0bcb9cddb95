import type { Client } from '@temporalio/client';
import { type Config, temporalTarget } from '../../config/load.ts';
import { type HttpServer, serveHttp } from '../../workers/http-server.ts';
import { inCache, onPath } from '../../workers/temporal/cli-sources.ts';
import { connectClient } from '../../workers/temporal/connection.ts';
import { findTemporalCli } from '../../workers/temporal/find-cli.ts';
import { choosePorts } from '../../workers/temporal/ports.ts';
import { SHARED_QUEUE } from '../../workflows/shared/queues.ts';
import { counted } from '../output.ts';
import { findTemporal } from '../temporal.ts';
import { fail, failureOf, type Finding, ok, run, skipped, type Verdict, warn } from './finding.ts';

/** A poll lasts a minute, and Temporal lists a worker for five after its last. */
const LIVE_MS = 150_000;
const WORKFLOW_QUEUE_TYPE = 1;

const NOT_RUNNING = warn('Pawl is not running.', 'Start it with `pawl up`.');

export async function checkTemporal(config: Config): Promise<Finding[]> {
  const both = (temporal: Verdict, workers: Verdict): Finding[] => [
    { check: 'temporal', subject: null, ...temporal },
    { check: 'workers', subject: null, ...workers },
  ];
  try {
    const server = await findTemporal(config);
    if (server === null) return both(await readyToEmbed(config), NOT_RUNNING);
    const { address: named, namespace } = temporalTarget(config);
    const client = await connectClient({ address: server.address, namespace }, config.env);
    const workers = await run('workers', null, () => liveWorkers(client, named !== null));
    await client.connection.close();
    return both(ok(`${server.address} answers, with the namespace ${namespace}.`), workers);
  } catch (error) {
    return both(failureOf(error), skipped('It needs Temporal.'));
  }
}

async function readyToEmbed(config: Config): Promise<Verdict> {
  const { temporal, env } = config;
  await choosePorts({ port: temporal.port ?? 7233, uiPort: temporal.uiPort ?? 8233 });
  await tryListeners(config);
  try {
    const cli = await findTemporalCli({ cli: temporal.cli, env, sources: [onPath, inCache] });
    return ok(`\`pawl up\` will start one of its own, with ${cli}.`);
  } catch (error) {
    if (temporal.cli || env.PAWL_TEMPORAL_CLI) throw error;
    return warn(
      "Temporal's CLI is not installed.",
      '`pawl up` will fetch it. Or run `brew install temporal`.',
    );
  }
}

/** Both at once, as `pawl up` has them, so that they cannot be one port. */
async function tryListeners(config: Config): Promise<void> {
  const open = (section: 'server' | 'metrics'): Promise<HttpServer> =>
    serveHttp(config, section, (_request, response) => response.writeHead(503).end());
  const server = await open('server');
  try {
    if (config.metrics.port !== undefined) await (await open('metrics')).close();
  } finally {
    await server.close();
  }
}

/** The embedded server also runs for a run on a folder, when no worker need be there. */
async function liveWorkers(client: Client, isExternal: boolean): Promise<Verdict> {
  const { pollers } = await client.withDeadline(Date.now() + 10_000, () =>
    client.workflowService.describeTaskQueue({
      namespace: client.options.namespace,
      taskQueue: { name: SHARED_QUEUE },
      taskQueueType: WORKFLOW_QUEUE_TYPE,
    }),
  );
  const live = pollers.filter(
    ({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < LIVE_MS,
  );
  if (live.length > 0)
    return ok(`${counted(live.length, 'worker')}: ${live.map(({ identity }) => identity).join(', ')}.`);
  return isExternal
    ? fail('No worker takes work from this Temporal.', 'Start one with `pawl up` or `pawl worker`.')
    : NOT_RUNNING;
}
