import { generateKeyPairSync, randomBytes } from 'node:crypto';

export const LINEAR_CLIENT_ID = 'pawl-sandbox';
export const GITHUB_APP_ID = '4242';

export interface Credentials {
  /** Pawl's accounts are apps, and each `pawl` is that app's secret. */
  apps: boolean;
  linear: { pawl: string; person: string; app: string; webhookSecret: string };
  github: { pawl: string; person: string; stranger: string; bot: string; webhookSecret: string };
}

export function newSecret(prefix: string): string {
  return prefix + randomBytes(20).toString('hex');
}

export function newLinearSecret(apps: boolean): string {
  return newSecret(apps ? '' : 'lin_api_');
}

export function newGitHubSecret(apps: boolean): string {
  if (!apps) return newSecret('ghp_');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
}

export function newCredentials(apps: boolean): Credentials {
  return {
    apps,
    linear: {
      pawl: newLinearSecret(apps),
      person: newSecret('lin_api_'),
      app: newSecret('lin_oauth_'),
      webhookSecret: newSecret('lin_wh_'),
    },
    github: {
      pawl: newGitHubSecret(apps),
      person: newSecret('ghp_'),
      stranger: newSecret('ghp_'),
      bot: newSecret('ghs_'),
      webhookSecret: newSecret(''),
    },
  };
}

export function linearVariables(apps: boolean, secret: string): Record<string, string> {
  return apps ? { LINEAR_CLIENT_ID, LINEAR_CLIENT_SECRET: secret } : { LINEAR_API_KEY: secret };
}

/** The private key is given on one line. */
export function githubVariables(apps: boolean, secret: string): Record<string, string> {
  if (!apps) return { GITHUB_TOKEN: secret };
  return { GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY: secret.replaceAll('\n', '\\n') };
}
