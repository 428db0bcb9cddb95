import type { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import type { ActivityInterceptors } from '@temporalio/worker';
import { messageOf, permanent } from '../activities/failures.ts';
import type { Redactor } from '../activities/secrets/redactor.ts';
import { InputError } from '../config/input-error.ts';

/** A cancellation reaches an activity only in the answer to a heartbeat, so this bounds how fast a stop lands. */
export const HEARTBEAT_MS = 500;

/** Every activity heartbeats, and nothing that it returns or throws carries a known secret into history. */
export function wrapActivities(redactor: Redactor): (context: Context) => ActivityInterceptors {
  return (context) => ({
    inbound: {
      async execute(input, next) {
        const beat = context.info.isLocal ? undefined : setInterval(() => context.heartbeat(), HEARTBEAT_MS);
        try {
          return redactValue(await next(input), redactor);
        } catch (error) {
          if (context.cancellationSignal.aborted) throw new CancelledFailure('The activity was cancelled.');
          throw redactFailure(error, redactor);
        } finally {
          clearInterval(beat);
        }
      },
    },
  });
}

function redactValue(value: unknown, redactor: Redactor): unknown {
  if (value === undefined) return value;
  return JSON.parse(
    JSON.stringify(value, (_key, part: unknown) => (typeof part === 'string' ? redactor.redact(part) : part)),
  );
}

function redactFailure(error: unknown, redactor: Redactor): ApplicationFailure {
  const known = error instanceof InputError ? permanent(error.message) : ApplicationFailure.fromError(error);
  const { type, nonRetryable, nextRetryDelay, details, category } = known;
  const failure = ApplicationFailure.create({
    message: redactor.redact(messageOf(error)),
    type: type ?? undefined,
    nonRetryable: nonRetryable ?? undefined,
    nextRetryDelay: nextRetryDelay ?? undefined,
    details: details ?? undefined,
    category: category ?? undefined,
  });
  failure.stack = redactor.redact(known.stack ?? '');
  return failure;
}
