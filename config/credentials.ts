import { createPrivateKey } from 'node:crypto';
import { InputError } from './input-error.ts';
import type { Config } from './load.ts';

export type Variables = Pick<Config, 'env' | 'envFile'>;

export type LinearCredential = { kind: 'key'; key: string } | { kind: 'app'; id: string; secret: string };
export type GitHubCredential = { kind: 'key'; key: string } | { kind: 'app'; id: string; privateKey: string };

/** Without a secret, that service's webhooks are refused and Pawl polls. */
export interface WebhookSecrets {
  linearWebhookSecret: string | null;
  githubWebhookSecret: string | null;
}

/** What work on Linear issues needs beyond a valid file. The error lists all that is missing. */
export function requireIssueSetup(config: Config): WebhookSecrets {
  const missing = [
    config.linear.teams.length === 0 &&
      `${config.place('linear', 'teams')}: linear.teams is missing. Name a team by its key, such as [ENG].`,
    config.repos.length === 0 &&
      `${config.place('repos')}: repos is missing. Add one, such as \`- repo: acme/shop\`.`,
    complaintOf(() => linearCredential(config)),
    complaintOf(() => githubCredential(config)),
  ].filter(Boolean);
  if (missing.length > 0) throw new InputError(missing.join('\n'));
  return {
    linearWebhookSecret: read(config, 'LINEAR_WEBHOOK_SECRET'),
    githubWebhookSecret: read(config, 'GITHUB_WEBHOOK_SECRET'),
  };
}

export function linearCredential(variables: Variables): LinearCredential {
  return choose(variables, 'LINEAR_API_KEY', ['LINEAR_CLIENT_ID', 'LINEAR_CLIENT_SECRET']);
}

export function githubCredential(variables: Variables): GitHubCredential {
  const chosen = choose(variables, 'GITHUB_TOKEN', ['GITHUB_APP_ID', 'GITHUB_APP_PRIVATE_KEY']);
  return chosen.kind === 'key' ? chosen : { kind: 'app', id: chosen.id, privateKey: pemOf(chosen.secret) };
}

/** An app comes first, since a shell often holds a personal key for other tools. */
function choose(variables: Variables, keyName: string, appNames: [string, string]): LinearCredential {
  const [key, id, secret] = [keyName, ...appNames].map((name) => read(variables, name));
  if (id && secret) return { kind: 'app', id, secret };
  const where = `Put it in ${variables.envFile} or in the environment.`;
  if (id || secret) {
    const [given, lacking] = id ? appNames : appNames.toReversed();
    throw new InputError(`${given} is set, but ${lacking} is not. ${where}`);
  }
  if (key) return { kind: 'key', key };
  throw new InputError(`${keyName} is not set. ${where} An app needs ${appNames.join(' and ')} instead.`);
}

/** Many stores of secrets hold only one line, so `\n` may stand for a line break. */
function pemOf(text: string): string {
  const pem = text.replaceAll('\\n', '\n');
  try {
    if (createPrivateKey(pem).asymmetricKeyType === 'rsa') return pem;
  } catch {
    // OpenSSL's own words would tell the user nothing.
  }
  throw new InputError(
    "GITHUB_APP_PRIVATE_KEY is not an RSA private key. Give the whole text of the app's .pem file, in double quotes.",
  );
}

function read({ env }: Variables, name: string): string | null {
  return env[name]?.trim() || null;
}

function complaintOf(check: () => unknown): string | null {
  try {
    check();
    return null;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}
