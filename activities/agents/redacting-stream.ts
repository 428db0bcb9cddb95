import type { Environment } from '../process/environment.ts';
import type { Redactor } from '../secrets/redactor.ts';

/** Longer than any secret, in any spelling. */
const HELD_BACK = 16_384;

export interface RedactingStream {
  /** Returns as much redacted text as is safe to show: whole lines, but never the start of a secret. */
  push(chunk: string): string;
  end(): string;
}

/** `env` tells which secrets span lines, as a PEM key does. */
export function createRedactingStream(redactor: Redactor, env: Environment): RedactingStream {
  const spanning = Object.values(env)
    .filter((value): value is string => value?.includes('\n') === true)
    .filter((value) => redactor.find(value) !== null);
  let pending = '';

  function take(length: number): string {
    const taken = pending.slice(0, length);
    pending = pending.slice(length);
    return redactor.redact(taken);
  }

  return {
    push(chunk) {
      pending += chunk;
      let cut = pending.lastIndexOf('\n') + 1;
      while (spanning.some((secret) => straddles(pending, cut, secret))) {
        cut = pending.slice(0, cut - 1).lastIndexOf('\n') + 1;
      }
      if (pending.length - cut <= 2 * HELD_BACK) return take(cut);
      // A line without end. With the whole secrets gone, the start of one can only be in what is held back.
      pending = redactor.redact(pending);
      return take(Math.max(0, pending.length - HELD_BACK));
    },
    end: () => take(pending.length),
  };
}

/** Whether the line break before `cut` may be one of the secret's own, for all that the text shows so far. */
function straddles(text: string, cut: number, secret: string): boolean {
  return [...secret.slice(0, -1).matchAll(/\n/g)].some(({ index }) => {
    const start = cut - 1 - index;
    return start >= 0 && secret.startsWith(text.slice(start, start + secret.length));
  });
}
