/** A service's hourly allowance of requests, as its last reply told it. */
export interface Quota {
  remaining: number;
  limit: number;
  /** When it is whole again, in epoch milliseconds. */
  resetAt: number;
}

/** Null unless the reply had all three headers. `resetUnitMs` is the unit in which the service tells time. */
export function quotaOf(header: (name: string) => unknown, resetUnitMs: number): Quota | null {
  const number = (name: string): number => Number(header(name) ?? NaN);
  const quota = {
    remaining: number('remaining'),
    limit: number('limit'),
    resetAt: number('reset') * resetUnitMs,
  };
  return Object.values(quota).every(Number.isFinite) ? quota : null;
}
