import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../config/input-error.ts';
import { type Environment, loadEnvironment } from '../../config/load.ts';
import { type Script, startScriptedModel } from '../../sandbox/model/index.ts';
import { findTemporalCli } from '../../workers/temporal/find-cli.ts';
import { progress } from '../output.ts';

/** A scratch folder, and an environment for `pawl` that holds nothing of the user's but what a live model needs. */
export interface Stage {
  dir: string;
  env: NodeJS.ProcessEnv;
  /** Runs when the demo ends, before all that was deferred earlier. */
  defer(undo: () => Promise<unknown>): void;
}

const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];
const ROUTE_TO_MODEL = [
  'ANTHROPIC_BASE_URL',
  'HTTPS_PROXY',
  'NO_PROXY',
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
];

/** With `script` null the model is the user's own. */
export async function onStage<T>(
  script: Script | null,
  configPath: string,
  play: (stage: Stage) => Promise<T>,
): Promise<T> {
  const live = script === null ? liveModel((await loadEnvironment(configPath)).env) : null;
  const cli = await findTemporalCli({ onProgress: progress });
  const dir = await mkdtemp(join(tmpdir(), 'pawl-demo-'));
  const deferred: (() => Promise<unknown>)[] = [
    () => rm(dir, { recursive: true, force: true, maxRetries: 3 }),
  ];
  try {
    const model = script && (await startScriptedModel(script));
    if (model) deferred.push(() => model.close());
    // A live agent runs as the user, whose real home is what isolation must hide.
    const home =
      live && process.env.HOME && existsSync(process.env.HOME) ? process.env.HOME : join(dir, 'home');
    await mkdir(home, { recursive: true });
    const env = {
      PATH: process.env.PATH,
      HOME: home,
      PAWL_TEMPORAL_CLI: cli,
      ...(model
        ? { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy-key-for-the-scripted-model' }
        : live),
    };
    return await play({ dir, env, defer: (undo) => deferred.push(undo) });
  } finally {
    for (const undo of deferred.toReversed()) await undo();
  }
}

function liveModel(env: Environment): NodeJS.ProcessEnv {
  if (!KEYS.some((name) => env[name])) {
    throw new InputError('--live needs your own key. Set ANTHROPIC_API_KEY, in the environment or in .env.');
  }
  return Object.fromEntries([...KEYS, ...ROUTE_TO_MODEL].map((name) => [name, env[name]]));
}
