import { randomBytes } from 'node:crypto';

export interface Credentials {
  linear: { pawl: string; person: string; app: string; webhookSecret: string };
  github: { pawl: string; person: string; stranger: string; bot: string; webhookSecret: string };
}

export function newCredentials(): Credentials {
  const secret = (prefix: string): string => prefix + randomBytes(20).toString('hex');
  return {
    linear: {
      pawl: secret('lin_api_'),
      person: secret('lin_api_'),
      app: secret('lin_oauth_'),
      webhookSecret: secret('lin_wh_'),
    },
    github: {
      pawl: secret('ghp_'),
      person: secret('ghp_'),
      stranger: secret('ghp_'),
      bot: secret('ghs_'),
      webhookSecret: secret(''),
    },
  };
}
