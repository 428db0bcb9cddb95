import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import type { RepoSettings } from '../../config/schema.ts';
import type { Allowances } from '../workspace/push-guard.ts';

type Entry = Pick<
  RepoSettings,
  | 'setup'
  | 'validate'
  | 'services'
  | 'network'
  | 'validateNetwork'
  | 'env'
  | 'setupEnv'
  | 'setupEnvHosts'
  | 'caches'
> &
  Allowances;

const NONE: Entry = {
  setup: [],
  validate: [],
  services: [],
  network: [],
  validateNetwork: false,
  env: [],
  setupEnv: [],
  setupEnvHosts: {},
  caches: [],
};

/** What the config says of the repo that a checkout's `origin` names. */
export function repoEntryOf({ repos }: Config, origin: string | null): Entry {
  return repos.find(({ repo }) => sameName(repo, origin ?? '')) ?? NONE;
}
