import { z } from 'zod';
import { keyRefused, messageOf, transient } from '../failures.ts';
import type { Grant } from '../identity/key.ts';

/** Never vary these: asking for other scopes ends the app's tokens on every host. */
const SCOPES = ['read', 'write', 'app:assignable', 'app:mentionable'];
const TIMEOUT_MS = 30_000;

const grantReply = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().positive() });
const refusalReply = z.object({ error: z.string(), error_description: z.string().optional() });

/** The client credentials grant, whose tokens act as the app itself. */
export async function fetchAppToken(apiUrl: string, app: { id: string; secret: string }): Promise<Grant> {
  const response = await fetch(new URL('oauth/token', apiUrl), {
    method: 'POST',
    body: new URLSearchParams({
      grant_type: 'client_credentials',
      scope: SCOPES.join(','),
      client_id: app.id,
      client_secret: app.secret,
    }),
    // A redirect would carry the secret along.
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw transient(`Linear did not answer the request for a token: ${messageOf(error)}`);
  });
  const body: unknown = await response.json().catch(() => null);
  const grant = grantReply.safeParse(body).data;
  if (grant) return { token: grant.access_token, lifetimeMs: grant.expires_in * 1000 };

  const refusal = refusalReply.safeParse(body).data;
  const cause = refusal?.error_description ?? refusal?.error ?? `HTTP ${response.status}`;
  // Linear's rate limit comes as 400 too, but not in OAuth's shape.
  if (response.status === 401 || (refusal && [400, 403].includes(response.status))) {
    throw keyRefused(
      `Linear does not accept LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET (${cause}). ` +
        "Replace them, or turn on client credentials in the app's settings.",
    );
  }
  throw transient(`Linear gave no token: ${cause}`);
}
