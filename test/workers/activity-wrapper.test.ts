import { cancellationSignal } from '@temporalio/activity';
import { CancelledFailure } from '@temporalio/common';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { wrapActivities } from '../../workers/activity-wrapper.ts';

/** Runs an activity in the SDK's own context, with no server. It is stopped once it has taken its signal. */
function stoppedBy(stop: (halt: AbortController, temporal: MockActivityEnvironment) => void) {
  const halt = new AbortController();
  const temporal = new MockActivityEnvironment(undefined, {
    interceptors: [wrapActivities(createRedactor([]), halt.signal, () => {})],
    logger: new DefaultLogger('ERROR'),
  });
  return temporal.run(async () => {
    const signal = cancellationSignal();
    stop(halt, temporal);
    signal.throwIfAborted();
    return 'It worked on.';
  });
}

test("a worker's halt reaches a running activity, which is left for another try", async () => {
  await expect(stoppedBy((halt) => halt.abort())).rejects.toMatchObject({
    message: 'The worker stopped.',
    nonRetryable: false,
  });
});

test("Temporal's own cancellation still does", async () => {
  await expect(stoppedBy((_halt, temporal) => temporal.cancel())).rejects.toBeInstanceOf(CancelledFailure);
});
