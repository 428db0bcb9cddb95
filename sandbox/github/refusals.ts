import type { Refusals } from '../control/gate.ts';
import { failure } from './route.ts';

export const HOURLY_REQUESTS = 5_000;

export const REFUSALS: Refusals = {
  rateLimit(until) {
    const reply = failure(403, 'API rate limit exceeded for user.');
    return { ...reply, headers: { ...reply.headers, ...limitHeaders(0, until) } };
  },
  serverError: () => failure(502, 'Server Error'),
  permanentError: () => failure(403, 'Resource not accessible by personal access token'),
};

export function limitHeaders(remaining: number, resetAt: number): Record<string, string> {
  return {
    'x-ratelimit-limit': String(HOURLY_REQUESTS),
    'x-ratelimit-remaining': String(remaining),
    'x-ratelimit-used': String(HOURLY_REQUESTS - remaining),
    'x-ratelimit-reset': String(Math.ceil(resetAt / 1000)),
    'x-ratelimit-resource': 'core',
  };
}
