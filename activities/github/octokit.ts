import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/rest';
import { requireSafeForKey } from '../../config/safe-url.ts';

export interface App {
  id: string;
  privateKey: string;
}

const TIMEOUT_MS = 30_000;

/** With no app, each call brings its own token. With one, calls are made as the app or as its installation. */
export function createOctokit(apiUrl: string, app?: App, installationId?: number): Octokit {
  requireSafeForKey('github.apiUrl', apiUrl);
  const silent = (): void => {};
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const options = { baseUrl: apiUrl, userAgent: 'pawl', log };
  if (app === undefined) return new Octokit(options);
  const auth = { appId: app.id, privateKey: app.privateKey, ...(installationId && { installationId }) };
  return new Octokit({ ...options, authStrategy: createAppAuth, auth });
}

/** For a call's `request`, since Octokit has no timeout of its own. */
export function deadline(): { signal: AbortSignal } {
  return { signal: AbortSignal.timeout(TIMEOUT_MS) };
}
