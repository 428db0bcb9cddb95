import type { RepoSettings } from '../../config/schema.ts';
import type { SetupRequest, ValidateRequest } from './commands.ts';

type Run = Pick<ValidateRequest, 'key' | 'timeoutMs'>;

export function setupRequest({ setup, env, setupEnv, caches }: RepoSettings, run: Run): SetupRequest {
  return { commands: setup, passEnv: [...env, ...setupEnv], caches, ...run };
}

export function validateRequest(
  { validate, env, caches, validateNetwork }: RepoSettings,
  run: Run,
): ValidateRequest {
  return { commands: validate, passEnv: env, caches, network: validateNetwork, ...run };
}
