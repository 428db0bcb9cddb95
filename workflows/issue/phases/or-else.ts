import { log } from '@temporalio/workflow';
import { explain, isFailedStep } from '../../shared/failures.ts';

/** For a step that a report can do without. */
export async function orElse<T, const F>(fallback: F, step: Promise<T>): Promise<T | F> {
  try {
    return await step;
  } catch (error) {
    if (!isFailedStep(error)) throw error;
    log.warn('A step failed, and the issue goes on without it', { cause: explain(error) });
    return fallback;
  }
}
