import { ActivityFailure, isCancellation, log } from '@temporalio/workflow';
import { explain } from '../../shared/failures.ts';

/** Jobs that run beside the work, one at a time and in order. One that fails ends nothing else. */
export class Errands {
  readonly #warning: string;
  #last: Promise<void> = Promise.resolve();
  #open = 0;

  constructor(warning: string) {
    this.#warning = warning;
  }

  get isIdle(): boolean {
    return this.#open === 0;
  }

  add(job: () => Promise<void>): void {
    this.#open += 1;
    this.#last = this.#run(this.#last, job);
  }

  async #run(earlier: Promise<void>, job: () => Promise<void>): Promise<void> {
    try {
      await earlier;
      await job();
    } catch (error) {
      if (isCancellation(error)) return;
      if (!(error instanceof ActivityFailure)) throw error;
      log.warn(this.#warning, { cause: explain(error) });
    } finally {
      this.#open -= 1;
    }
  }
}
