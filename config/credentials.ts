import { InputError } from './input-error.ts';
import type { Config } from './load.ts';

export interface Credentials {
  linearApiKey: string;
  githubToken: string;
  /** Without a secret, that service's webhooks are refused and Pawl polls. */
  linearWebhookSecret: string | null;
  githubWebhookSecret: string | null;
}

/** What work on Linear issues needs beyond a valid file. The error lists all that is missing. */
export function requireIssueSetup(config: Config): Credentials {
  const secret = (name: string): string | null => config.env[name]?.trim() || null;
  const linearApiKey = secret('LINEAR_API_KEY');
  const githubToken = secret('GITHUB_TOKEN');
  const where = `Put it in ${config.envFile} or in the environment.`;
  const missing = [
    config.linear.teams.length === 0 &&
      `${config.place('linear', 'teams')}: linear.teams is missing. Name a team by its key, such as [ENG].`,
    config.repos.length === 0 &&
      `${config.place('repos')}: repos is missing. Add one, such as \`- repo: acme/shop\`.`,
    linearApiKey === null && `LINEAR_API_KEY is not set. ${where}`,
    githubToken === null && `GITHUB_TOKEN is not set. ${where}`,
  ].filter(Boolean);
  if (linearApiKey === null || githubToken === null || missing.length > 0)
    throw new InputError(missing.join('\n'));
  return {
    linearApiKey,
    githubToken,
    linearWebhookSecret: secret('LINEAR_WEBHOOK_SECRET'),
    githubWebhookSecret: secret('GITHUB_WEBHOOK_SECRET'),
  };
}

/** For work that needs GitHub and not Linear. */
export function requireGitHubToken({ env, envFile }: Config): string {
  const token = env.GITHUB_TOKEN?.trim();
  if (token) return token;
  throw new InputError(`GITHUB_TOKEN is not set. Put it in ${envFile} or in the environment.`);
}
