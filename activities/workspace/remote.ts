import { isAbsolute } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { permanent, transient } from '../failures.ts';
import type { Environment } from '../process/environment.ts';
import type { Git, GitResult } from './git.ts';

export interface RepoSource {
  /** The key of the cached clone: `owner/repo`, or a local repo's real path. */
  name: string;
  /** An http(s) URL or an absolute path. */
  url: string;
  token?: () => Promise<string>;
  /** Renews a token that has expired, and throws if the key behind it is revoked. */
  checkToken?: () => Promise<unknown>;
}

const TOKEN_REFUSED = /Authentication failed|could not read (Username|Password)|returned error: 40[13]/;

const PERMANENT_FAULTS: readonly (readonly [RegExp, string])[] = [
  [TOKEN_REFUSED, "Check that the token is valid, and that it may read and write the repo's contents."],
  [
    /repository .*not found|does not appear to be a git repository|is this a git repository|returned error: 4(04|10)/i,
    "Check the repo's name, and that the token has access to it.",
  ],
  [/returned error: 30\d/, 'The repo has moved: put its new name in the config.'],
  [/returned error: 413|HTTP 413/, 'The push is too large for the server: take the large files out.'],
  [/SSL certificate problem|certificate verification failed/, 'Name your CA bundle in GIT_SSL_CAINFO.'],
  [/dubious ownership/, 'Run Pawl as the user who owns the repo.'],
];

/** Runs a git command that talks to the source. Git cannot tell an expired token from one that lacks rights. */
export async function reachRemote(git: Git, source: RepoSource, args: readonly string[]): Promise<GitResult> {
  const env = await accessTo(source);
  const result = await git.attempt(args, { env });
  if (result.exitCode === 0 || !source.checkToken || !TOKEN_REFUSED.test(result.complaint)) return result;
  await source.checkToken();
  const renewed = await accessTo(source);
  return isDeepStrictEqual(env, renewed) ? result : git.attempt(args, { env: renewed });
}

/** The environment in which git may reach the source. The token is in no URL, argument or file. */
async function accessTo({ name, url, token }: RepoSource): Promise<Environment> {
  if (isAbsolute(url)) return {};
  if (!/^https?:\/\/[^/@]+\//.test(url)) {
    throw permanent(
      `The address of ${name} must be an absolute path, or an http(s) URL with no credentials.`,
    );
  }
  if (token === undefined) return {};
  const basic = Buffer.from(`x-access-token:${await token()}`).toString('base64');
  return {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `http.${url}.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${basic}`,
  };
}

/** What is not known to be permanent counts as a network fault, since those have endless wordings. */
export function remoteFailure(action: 'fetch' | 'push to', source: RepoSource, complaint: string): Error {
  const cause = `Could not ${action} ${source.name}: ${complaint}`;
  const fix = PERMANENT_FAULTS.find(([pattern]) => pattern.test(complaint))?.[1];
  return fix === undefined || /rate limit/i.test(complaint)
    ? transient(cause)
    : permanent(`${cause}\n${fix}`);
}
