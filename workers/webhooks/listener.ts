import type { IncomingMessage } from 'node:http';
import type { Client } from '@temporalio/client';
import getRawBody from 'raw-body';
import { messageOf } from '../../activities/failures.ts';
import type { Services } from '../../activities/issue/context.ts';
import { requireIssueSetup } from '../../config/credentials.ts';
import type { Config } from '../../config/load.ts';
import { serveHttp } from '../http-server.ts';
import type { Logger } from '../logger.ts';
import { BadDelivery, type Delivery } from './delivery.ts';
import { receiveGitHub } from './github.ts';
import { receiveLinear } from './linear.ts';

export interface Listener {
  url: string;
  /** Until this is called, every request gets 503. */
  open(services: Services, client: Client): void;
  close(): Promise<void>;
}

interface Route {
  method: string;
  handle(delivery: Delivery): Promise<unknown>;
}

const MAX_BODY_BYTES = 1024 * 1024;
/** Linear gives up after 5 s. */
const TEMPORAL_DEADLINE_MS = 4000;

/** Takes the port at once, so that a clash shows before anything else has started. */
export async function listen(config: Config, log: Logger): Promise<Listener> {
  let routes: Map<string, Route> | null = null;
  const server = await serveHttp(config, 'server', (request, response) => {
    void answer(routes, request, log).then(({ status, text }) => {
      response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
      // Reading off the rest of a refused body lets the sender see the answer.
      request.resume();
    });
  });
  return {
    url: server.url,
    open(services, client) {
      routes = routesFor(services, client);
    },
    async close() {
      routes = null;
      await server.close();
    },
  };
}

function routesFor(services: Services, client: Client): Map<string, Route> {
  const { linearWebhookSecret, githubWebhookSecret } = requireIssueSetup(services.config);
  const route = (method: string, handle: Route['handle']): Route => ({
    method,
    handle: (delivery) => client.withDeadline(Date.now() + TEMPORAL_DEADLINE_MS, () => handle(delivery)),
  });
  return new Map([
    [
      '/healthz',
      route('GET', () => client.workflowService.describeNamespace({ namespace: client.options.namespace })),
    ],
    [
      '/webhooks/linear',
      route('POST', (delivery) => receiveLinear(services, client, linearWebhookSecret, delivery)),
    ],
    [
      '/webhooks/github',
      route('POST', (delivery) => receiveGitHub(services.config, client, githubWebhookSecret, delivery)),
    ],
  ]);
}

/** 200 is sent only once Temporal has the event, so a delivery is never both acknowledged and lost. */
async function answer(
  routes: Map<string, Route> | null,
  request: IncomingMessage,
  log: Logger,
): Promise<{ status: number; text: string }> {
  if (routes === null) return { status: 503, text: 'Pawl is starting or stopping.' };
  const path = (request.url ?? '').replace(/\/?(\?.*)?$/, '');
  const route = routes.get(path);
  if (!route) return { status: 404, text: `The routes are: ${[...routes.keys()].join(', ')}.` };
  if (request.method?.replace('HEAD', 'GET') !== route.method)
    return { status: 405, text: `Use ${route.method}.` };
  try {
    await route.handle({ headers: request.headers, body: await readBody(request) });
    return { status: 200, text: 'ok' };
  } catch (error) {
    log.warn({ cause: messageOf(error) }, `Refused a request to ${path}.`);
    if (error instanceof BadDelivery) return { status: error.status, text: error.message };
    return { status: 503, text: 'Temporal does not answer.' };
  }
}

async function readBody(request: IncomingMessage): Promise<Buffer> {
  try {
    return await getRawBody(request, { limit: MAX_BODY_BYTES, length: request.headers['content-length'] });
  } catch (error) {
    const isTooLarge = error instanceof Error && 'status' in error && error.status === 413;
    throw isTooLarge
      ? new BadDelivery(413, 'The body is over 1 MB.')
      : new BadDelivery(400, 'The body was cut short.');
  }
}
