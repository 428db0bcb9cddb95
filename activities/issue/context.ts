import { requireIssueSetup } from '../../config/credentials.ts';
import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import type { RepoSettings } from '../../config/schema.ts';
import { permanent } from '../failures.ts';
import { connectGitHub, type GitHubApi } from '../github/api.ts';
import { connectLinear, type LinearApi } from '../linear/api.ts';
import { type Directory, readDirectory } from '../linear/directory.ts';
import { createLinearUploads, type LinearUploads } from '../linear/uploads.ts';
import { knownSecrets } from '../secrets/known-secrets.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';

/** The clients for Linear and GitHub, and what is needed to make sense of their answers. */
export interface Services {
  config: Config;
  redactor: Redactor;
  linear: LinearApi;
  uploads: LinearUploads;
  github: GitHubApi;
  directory: Directory;
}

export interface IssueContext extends Services {
  installation: string;
}

export async function connectServices(
  config: Config,
  redactor: Redactor = createRedactor(knownSecrets(config)),
): Promise<Services> {
  requireIssueSetup(config);
  const linear = connectLinear(config, redactor);
  return {
    config,
    redactor,
    linear,
    uploads: createLinearUploads(config.linear.uploadsUrl, linear),
    github: connectGitHub(config, redactor),
    directory: await readDirectory(linear, config),
  };
}

/** Anyone in the workspace can edit a record, so a repo that one names is checked against config at each use. */
export function repoSettings({ repos }: Config, name: string): RepoSettings {
  const found = repos.find(({ repo }) => sameName(repo, name));
  if (found) return found;
  throw permanent(
    `This issue's work is in ${name}, which is not among the \`repos\` in Pawl's config. Add it there.`,
  );
}
