import type { RepoSettings } from '../../config/schema.ts';
import type { CleanRun } from './commands.ts';

type Settings = Pick<
  RepoSettings,
  'setup' | 'validate' | 'services' | 'env' | 'setupEnv' | 'caches' | 'network' | 'validateNetwork'
> &
  Partial<Pick<RepoSettings, 'setupEnvHosts'>>;

export function repoCommands(repo: Settings, timeoutMs: number): Pick<CleanRun, 'setup' | 'validate'> {
  const { env, setupEnv, caches, services } = repo;
  const own = setupEnv.filter((name) => !env.includes(name));
  return {
    setup: {
      commands: repo.setup,
      passEnv: env,
      setupEnv: Object.fromEntries(own.map((name) => [name, repo.setupEnvHosts?.[name] ?? []])),
      caches,
      network: true,
      hosts: repo.network,
      timeoutMs,
    },
    validate: {
      commands: repo.validate,
      passEnv: env,
      caches,
      services,
      network: repo.validateNetwork,
      hosts: repo.network,
      timeoutMs,
    },
  };
}
