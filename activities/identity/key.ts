import { isKeyRefused, keyRefused, messageOf, transient } from '../failures.ts';
import type { Redactor } from '../secrets/redactor.ts';

/** What a call throws when the service does not know its token. */
export class Unauthorized extends Error {}

/** How Pawl proves who it is to one service. */
export interface Key {
  token(): Promise<string>;
  /** Makes the call with a token. Throws `keyRefused` when only a person can help. */
  use<T>(call: (token: string) => Promise<T>): Promise<T>;
  /** Why the service turns Pawl away, or null while it does not. */
  refusal(): string | null;
}

export interface Grant {
  token: string;
  lifetimeMs: number;
}

/** A token is renewed with this much of its life left, so that it outlasts the push that it was taken for. */
const SPARE_SHARE = 0.1;

export function personalKey(service: string, variable: string, token: string): Key {
  let refusal: string | null = null;
  return {
    token: async () => token,
    async use(call) {
      try {
        const answer = await call(token);
        refusal = null;
        return answer;
      } catch (error) {
        if (!(error instanceof Unauthorized)) throw error;
        refusal = `${service} does not accept ${variable} (${error.message}). Replace it.`;
        throw keyRefused(refusal);
      }
    },
    refusal: () => refusal,
  };
}

/** An app's tokens. Calls that need a new one at the same time share one `fetchGrant`. */
export function appKey(service: string, fetchGrant: () => Promise<Grant>, redactor?: Redactor): Key {
  let held: { token: string; renewAt: number } | null = null;
  let fetching: Promise<string> | null = null;
  let refusal: string | null = null;

  async function renew(): Promise<string> {
    try {
      const { token, lifetimeMs } = await fetchGrant();
      const expiresAt = Date.now() + lifetimeMs;
      redactor?.learn([{ name: `${service} app token`, value: token, expiresAt }]);
      held = { token, renewAt: expiresAt - lifetimeMs * SPARE_SHARE };
      refusal = null;
      return token;
    } catch (error) {
      if (isKeyRefused(error)) refusal = messageOf(error);
      throw error;
    }
  }

  async function token(): Promise<string> {
    if (held && Date.now() < held.renewAt) return held.token;
    return (fetching ??= renew().finally(() => (fetching = null)));
  }

  return {
    token,
    async use(call) {
      const first = await token();
      try {
        return await call(first);
      } catch (error) {
        if (!(error instanceof Unauthorized)) throw error;
      }
      // Another call may have met the same refusal, and have its successor already.
      if (held?.token === first) held = null;
      return call(await token()).catch((error: unknown) => {
        // A new token can take some seconds to reach all of a service's machines.
        throw error instanceof Unauthorized
          ? transient(`${service} does not accept the token that it has just given (${error.message}).`)
          : error;
      });
    },
    refusal: () => refusal,
  };
}
