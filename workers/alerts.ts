import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Services } from '../activities/issue/context.ts';
import { readStored, writeStored } from '../activities/storage/stored-file.ts';
import type { Config } from '../config/load.ts';
import type { Logger } from './logger.ts';

const alertsSchema = z.object({ version: z.literal(1), alerts: z.array(z.string()) });

/** One for each key that a service turns away, however many calls and repos have met it. */
export function keyAlerts({ config, linear, github }: Services): string[] {
  const refusals = new Set([linear.refusal(), ...config.repos.map(({ repo }) => github.refusal(repo))]);
  return [...refusals]
    .filter((refusal) => refusal !== null)
    .map((refusal) => `${refusal} ${whatFollows(config, refusal)}`);
}

function whatFollows({ env, dotenv, envFile }: Config, refusal: string): string {
  const outside = Object.keys(env).filter(
    (name) => /^(LINEAR|GITHUB)_/.test(name) && refusal.includes(name) && env[name] !== dotenv[name],
  );
  return outside.length === 0
    ? `Work waits and loses nothing. A change to ${envFile} needs no restart.`
    : `Work waits and loses nothing. Pawl has ${outside.join(' and ')} from its environment, so a change needs a restart.`;
}

/** Logs each alert as it begins and as it ends. With a data folder, it keeps them there for `pawl status`. */
export function createAnnouncer(dataDir: string | null, log: Logger): (alerts: string[]) => Promise<void> {
  let told: string[] | null = null;
  return async (alerts) => {
    if (isDeepStrictEqual(alerts, told)) return;
    for (const alert of alerts) if (!told?.includes(alert)) log.error(alert);
    if (told?.length && alerts.length === 0) log.info('No alert stands any more.');
    told = alerts;
    if (dataDir !== null) await writeStored(pathIn(dataDir), { version: 1, alerts });
  };
}

/** The alerts of the worker that runs on this data folder, or that ran there last. */
export async function readAlerts(dataDir: string): Promise<string[]> {
  return (await readStored(pathIn(dataDir), alertsSchema))?.alerts ?? [];
}

function pathIn(dataDir: string): string {
  return join(dataDir, 'alerts.json');
}
