import { ApplicationFailure } from '@temporalio/common';
import { isKeyRefused, messageOf } from '../../activities/failures.ts';
import { FAILURE } from '../../workflows/shared/failures.ts';

/**
 * A worker's activities are fixed when it starts, so each of these calls its namesake in the latest set. A try
 * keeps the config that it began with, and the next try gets the new one.
 */
export function latestActivities(latest: () => object): object {
  const delegate =
    (name: string) =>
    async (...input: unknown[]): Promise<unknown> => {
      try {
        return await Reflect.apply(Reflect.get(latest(), name), undefined, input);
      } catch (error) {
        if (!isKeyRefused(error)) throw error;
        // Here a new key can come, so it is waited for. Benign keeps each try out of the log, which has the alert.
        throw ApplicationFailure.create({
          message: messageOf(error),
          type: FAILURE.keyRefused,
          category: 'BENIGN',
        });
      }
    };
  return Object.fromEntries(Object.keys(latest()).map((name) => [name, delegate(name)]));
}
