/** Pawl's credentials at one service. */
export interface PawlKeys {
  /** Ends every token that the app was given. A personal key has none. */
  expire(): void;
  /** Ends Pawl's key or the app's secret, and its tokens. Returns the successor, as variables for `.env`. */
  revoke(): Record<string, string>;
}

/** Puts an app's tokens among a service's accounts, for as long as they live. */
export class IssuedTokens<Account> {
  readonly #accounts: Map<string, Account>;
  readonly #expiries = new Map<string, number>();

  constructor(accounts: Map<string, Account>) {
    this.#accounts = accounts;
  }

  /** Returns the time at which it expires. */
  add(token: string, account: Account, lifetimeMs: number): number {
    const expiresAt = Date.now() + lifetimeMs;
    this.#accounts.set(token, account);
    this.#expiries.set(token, expiresAt);
    return expiresAt;
  }

  endExpired(now = Date.now()): void {
    for (const [token, expiresAt] of this.#expiries) {
      if (expiresAt > now) continue;
      this.#accounts.delete(token);
      this.#expiries.delete(token);
    }
  }
}
