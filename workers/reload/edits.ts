import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../activities/failures.ts';
import { knownSecrets } from '../../activities/secrets/known-secrets.ts';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { type Config, type Environment, loadConfig, MAX_BYTES } from '../../config/load.ts';
import { readTextFile } from '../../config/text-file.ts';
import type { Logger } from '../logger.ts';
import { keepingFixed, needingRestart } from './fixed.ts';

const MAX_PAUSE_MS = 60_000;

export interface Edits {
  /** Takes up an edit of pawl.yaml or `.env` that has stood still since the last look. */
  look(): Promise<void>;
  /** Why the files as they stand are not in force, or null if they are. */
  complaint(): string | null;
}

/**
 * It compares the files' text, and watches no path: so a rename, a swapped link and a mounted volume all count,
 * and a file that is still being written does not. `apply` refuses a config by throwing.
 */
export function followEdits(
  first: Config,
  apply: (config: Config) => Promise<void>,
  log: Pick<Logger, 'info' | 'warn'>,
  processEnv: Environment = process.env,
): Edits {
  let running = first;
  let seen: string | null = null;
  let complaint: string | null = null;
  /** The next try of the text last seen. A refused edit may be mended elsewhere, say by a new status in Linear. */
  let due: { at: number; pause: number } | null = null;

  async function take(edited: Config): Promise<void> {
    const config = keepingFixed(running, edited);
    if (complaint !== null || !isDeepStrictEqual({ ...config, place: null }, { ...running, place: null })) {
      await apply(config).catch((error: unknown) => {
        // The log does not know the secrets of a config that it never ran under.
        throw new Error(createRedactor(knownSecrets(edited)).redact(messageOf(error)));
      });
      running = config;
      log.info('Reloaded the config.');
    }
    const waiting = needingRestart(running, edited);
    if (waiting.length > 0) log.warn(`Only a restart can change ${waiting.join(', ')}.`);
  }

  return {
    async look() {
      const text = await textOf(first);
      if (text !== seen) {
        seen = text;
        due = { at: 0, pause: running.waits.retry };
        return;
      }
      if (due === null || Date.now() < due.at) return;
      const { pause } = due;
      try {
        const edited = await loadConfig(first.file, processEnv);
        if ((await textOf(first)) !== text) return;
        await take(edited);
        complaint = due = null;
      } catch (error) {
        complaint = `The edited config is not in force, and Pawl keeps the last good one. ${messageOf(error)}`;
        due = { at: Date.now() + pause, pause: Math.min(pause * 2, MAX_PAUSE_MS) };
      }
    },
    complaint: () => complaint,
  };
}

async function textOf({ file, envFile }: Config): Promise<string> {
  const texts = [file, envFile].map((path) => readTextFile(path, MAX_BYTES).catch(messageOf));
  return JSON.stringify(await Promise.all(texts));
}
