import { CancellationScope } from '@temporalio/workflow';

/**
 * Runs `work` for as long as `watch` finds nothing wrong. When `watch` throws, the work is cancelled, and the
 * error is thrown once the work has really ended.
 */
export async function supervise<T>(work: () => Promise<T>, watch: () => Promise<never>): Promise<T> {
  const scope = new CancellationScope();
  const both = await scope.run(async () => [work(), watch()] as const);
  try {
    return await Promise.race(both);
  } finally {
    scope.cancel();
    await Promise.allSettled(both);
  }
}
