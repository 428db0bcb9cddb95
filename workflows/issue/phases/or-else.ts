import { ActivityFailure, isCancellation, log } from '@temporalio/workflow';
import { explain } from '../../shared/failures.ts';

/** For a step that a report can do without. */
export async function orElse<T, const F>(fallback: F, step: Promise<T>): Promise<T | F> {
  try {
    return await step;
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    log.warn('A step failed, and the issue goes on without it', { cause: explain(error) });
    return fallback;
  }
}
