import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LinearClient } from '@linear/sdk';
import { Octokit } from '@octokit/rest';
import { parse } from 'dotenv';
import { ControlClient } from '../../sandbox/control-client.ts';
import { json, listen } from '../../sandbox/http.ts';
import { startSandbox } from '../../sandbox/index.ts';
import { playPerson } from '../../sandbox/person.ts';

export const SHOP = { owner: 'acme', repo: 'shop' };

/** A sandbox, the real clients with Pawl's keys, and a listener in Pawl's place. */
export async function startStage(options = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'pawl-sandbox-'));
  const received = [];
  const listener = await listen();
  listener.serve(async ({ url, headers, body }) => {
    received.push({ path: url.pathname, headers, body, payload: JSON.parse(body.toString()) });
    return json(200, {});
  });
  const settings = { ci: { mode: 'off' }, webhooks: { target: listener.url } };
  const sandbox = await startSandbox({ dir, settings, ...options });
  const { info } = sandbox;
  const env = parse(await readFile(join(dir, '.env')));
  const linear = () => new LinearClient({ apiKey: env.LINEAR_API_KEY, apiUrl: info.linear.url });
  const control = new ControlClient(info.controlUrl);
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  return {
    dir,
    info,
    env,
    control,
    person: playPerson(info),
    linear: (query, variables) => linear().client.rawRequest(query, variables),
    github: new Octokit({ auth: env.GITHUB_TOKEN, baseUrl: info.github.url, log }),
    /** The webhooks that came since the last call. */
    async webhooks() {
      await control.deliveriesIdle();
      return received.splice(0);
    },
    async close() {
      await sandbox.close();
      await listener.close();
      await rm(dir, { recursive: true, force: true });
    },
  };
}

export async function eventually(read) {
  for (;;) {
    const value = await read();
    if (value) return value;
    await sleep(25);
  }
}
