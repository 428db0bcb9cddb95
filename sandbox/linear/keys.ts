import type { Gate, Refusals } from '../control/gate.ts';
import { IssuedTokens, type PawlKeys } from '../control/keys.ts';
import {
  type Credentials,
  LINEAR_CLIENT_ID,
  linearVariables,
  newLinearSecret,
  newSecret,
} from '../credentials.ts';
import { type Handler, json, type Reply } from '../http.ts';
import type { Account, Accounts } from './seed.ts';

const LIFETIME_SECONDS = 30 * 24 * 3600;
const SCOPES = ['read', 'write', 'admin', 'app:assignable', 'app:mentionable'];

const refusal = (status: number, error: string, description: string): Reply =>
  json(status, { error, error_description: description });

const REFUSALS: Refusals = {
  rateLimit: () => refusal(429, 'rate_limited', 'Too many requests'),
  serverError: () => refusal(503, 'temporarily_unavailable', 'Service unavailable'),
  permanentError: () => refusal(400, 'unauthorized_client', 'The client may not use this grant'),
};

/** Pawl's personal key, or its OAuth app and the tokens of the client credentials grant. */
export class LinearKeys implements PawlKeys {
  readonly #accounts: Accounts;
  readonly #tokens: IssuedTokens<Account>;
  readonly #pawl: Account;
  readonly #isApp: boolean;
  #secret: string;
  #scopes = '';

  constructor(accounts: Accounts, { apps, linear }: Credentials) {
    const pawl = accounts.get(linear.pawl);
    if (!pawl) throw new Error('The workspace has no account for Pawl.');
    this.#accounts = accounts;
    this.#tokens = new IssuedTokens(accounts);
    this.#pawl = pawl;
    this.#isApp = apps;
    this.#secret = linear.pawl;
    if (!apps) return;
    pawl.user.app = true;
    accounts.delete(linear.pawl);
  }

  expire(): void {
    this.#tokens.endExpired(Infinity);
  }

  revoke(): Record<string, string> {
    this.expire();
    this.#accounts.delete(this.#secret);
    this.#secret = newLinearSecret(this.#isApp);
    if (!this.#isApp) this.#accounts.set(this.#secret, this.#pawl);
    return linearVariables(this.#isApp, this.#secret);
  }

  /** Answers `/oauth/token`, and leaves the rest to `api`. */
  before(api: Handler, gate: Gate): Handler {
    return (request) => {
      this.#tokens.endExpired();
      const { method, url, body } = request;
      const operation = `${method} ${url.pathname}`;
      if (operation !== 'POST /oauth/token') return api(request);
      return gate.pass(
        { service: 'linear', operation, write: false, subjects: [], body },
        REFUSALS,
        async () => this.#grant(new URLSearchParams(body.toString())),
      );
    };
  }

  #grant(form: URLSearchParams): Reply {
    if (form.get('grant_type') !== 'client_credentials')
      return refusal(400, 'unsupported_grant_type', 'The sandbox grants only client credentials');
    if (
      !this.#isApp ||
      form.get('client_id') !== LINEAR_CLIENT_ID ||
      form.get('client_secret') !== this.#secret
    )
      return refusal(400, 'invalid_client', 'Invalid client');
    const scopes = (form.get('scope') ?? '').split(',').toSorted();
    if (!scopes.every((scope) => SCOPES.includes(scope)))
      return refusal(400, 'invalid_scope', 'Invalid scope');
    const scope = scopes.join(' ');
    if (scope !== this.#scopes) this.expire();
    this.#scopes = scope;
    const token = newSecret('lin_oauth_');
    this.#tokens.add(`Bearer ${token}`, this.#pawl, LIFETIME_SECONDS * 1000);
    return json(200, { access_token: token, token_type: 'Bearer', expires_in: LIFETIME_SECONDS, scope });
  }
}
