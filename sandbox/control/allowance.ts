const HOUR_MS = 3_600_000;

/** Counts an hour's requests for the rate-limit headers. Only a `rate_limit` fault refuses a call. */
export class Allowance {
  readonly limit: number;
  resetAt = 0;
  #used = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  /** Returns what remains. */
  spend(requests: number): number {
    if (Date.now() >= this.resetAt) {
      this.resetAt = Date.now() + HOUR_MS;
      this.#used = 0;
    }
    this.#used += requests;
    return Math.max(1, this.limit - this.#used);
  }
}
