import { linearCredential } from '../../config/credentials.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import { parseRepoName } from '../../config/repo-name.ts';

/** Where `--to-linear` or `--issue` files. It is checked before any agent is paid. */
export function targetOf(
  config: Config,
  team: string,
  repo: string | undefined,
): { team: string; repo: string | null } {
  const teams = config.linear.teams.map(({ key }) => key);
  const key = teams.find((known) => sameName(known, team));
  if (key === undefined) throw new InputError(unlisted(`the team ${team}`, 'linear.teams', teams, config));
  linearCredential(config);
  if (repo === undefined) return { team: key, repo: null };

  const repos = config.repos.map((entry) => entry.repo);
  const name = repos.find((known) => sameName(known, parseRepoName(repo) ?? repo));
  if (name === undefined) throw new InputError(unlisted(`the repo ${repo}`, 'repos', repos, config));
  return { team: key, repo: name };
}

function unlisted(what: string, key: string, known: readonly string[], { file }: Config): string {
  const others = known.length === 0 ? '' : `, or name one of: ${known.join(', ')}`;
  return `Pawl builds no issues for ${what}. Add it to ${key} in ${file}${others}.`;
}
