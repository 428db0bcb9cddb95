import { messageOf } from '../../activities/failures.ts';
import { reconnectServices, type Services } from '../../activities/issue/context.ts';
import { knownSecrets } from '../../activities/secrets/known-secrets.ts';
import type { Config } from '../../config/load.ts';
import { createAnnouncer, keyAlerts } from '../alerts.ts';
import { checkRepos } from '../check-repos.ts';
import type { Logger } from '../logger.ts';
import { repeat } from '../repeat.ts';
import { followEdits } from './edits.ts';

const LOOK_EVERY_MS = 1000;

export interface Reloading {
  /** The clients and the config that are in force. */
  services(): Services;
  stop(): Promise<void>;
}

/** A part of the process, which is handed each config that has passed the checks of a start. */
export type Follower = (services: Services) => Promise<void>;

export interface Parts {
  /** A listener alone calls no repo, and does not own the data folder. */
  isWorker: boolean;
  followers: readonly Follower[];
}

/** Keeps the process on the latest good config, and tells of a bad edit or a refused key. */
export function keepReloading(first: Services, { isWorker, followers }: Parts, log: Logger): Reloading {
  let services = first;

  async function apply(config: Config): Promise<void> {
    const next = await reconnectServices(services, config);
    if (isWorker) await checkRepos(next);
    next.redactor.learn(knownSecrets(config));
    for (const follow of followers) await follow(next);
    services = next;
  }

  const edits = followEdits(first.config, apply, log);
  const announce = createAnnouncer(isWorker ? first.config.dataDir : null, log);
  const alerts = (): string[] =>
    [...keyAlerts(services), edits.complaint()].flatMap((alert) =>
      alert === null ? [] : [services.redactor.redact(alert)],
    );
  const keepDoing = (step: () => Promise<void>): (() => Promise<void>) =>
    repeat(LOOK_EVERY_MS, () =>
      step().catch((error: unknown) => log.warn({ cause: messageOf(error) }, 'Could not keep watch.')),
    );

  // A reload can wait long for a service. It must hold up neither an alert nor a stop.
  const stopLooking = keepDoing(() => edits.look());
  const stopAnnouncing = keepDoing(() => announce(alerts()));
  return {
    services: () => services,
    stop() {
      void stopLooking();
      return stopAnnouncing();
    },
  };
}
