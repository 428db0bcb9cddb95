import type { LinearApi } from '../../activities/linear/api.ts';
import {
  type ListedStatus,
  type ListedTeam,
  listLabels,
  listStatuses,
  listTeams,
} from '../../activities/linear/team-setup.ts';
import { InputError } from '../../config/input-error.ts';
import { sameName } from '../../config/names.ts';
import type { Draft } from './draft.ts';
import type { Prompts } from './prompts.ts';

/** A team of the config, as Linear has it now. */
export interface ChosenTeam extends ListedTeam {
  /** Its place in `linear.teams`. */
  index: number;
  /** The config did not have it before. */
  isNew: boolean;
  /** By a flag or an answer. */
  isNamed: boolean;
  statuses: ListedStatus[];
  labels: string[];
}

/** Adds to the teams that the config has, and takes none out. */
export async function chooseTeams(
  api: LinearApi,
  draft: Draft,
  given: string[],
  ask: Prompts | null,
): Promise<ChosenTeam[]> {
  const reached = (await listTeams(api)).toSorted((a, b) => a.key.localeCompare(b.key));
  const list = `The Linear key reaches: ${reached.map(({ key, name }) => `${key} (${name})`).join(', ') || 'no team'}.`;
  const find = (wanted: string): ListedTeam => {
    const team =
      reached.find(({ key }) => sameName(key, wanted)) ?? reached.find(({ name }) => sameName(name, wanted));
    if (!team) throw new InputError(`There is no team ${wanted}. ${list}`);
    return team;
  };
  const configured = (): ListedTeam[] => draft.config.linear.teams.map(({ key }) => find(key));
  const known = configured();
  const others = reached.filter((team) => !known.includes(team));
  const isFirst = known.length === 0;

  let wanted = given;
  if (given.length === 0 && isFirst && others.length === 1) wanted = others.map(({ key }) => key);
  else if (given.length === 0 && ask && others.length > 0) {
    const choices = others.map(({ key, name }) => ({ value: key, label: `${key} (${name})` }));
    wanted = await ask.some(
      isFirst ? 'Which teams will hand work to Pawl?' : 'Any more teams?',
      choices,
      [],
      isFirst,
    );
  }
  const named = new Set(wanted.map(find));
  for (const team of named) if (others.includes(team)) draft.add(['linear', 'teams'], team.key);
  const teams = configured();
  if (teams.length === 0) throw new InputError(`Name a team with --team KEY. ${list}`);
  return Promise.all(
    teams.map(async (team, index) => ({
      ...team,
      index,
      isNew: others.includes(team),
      isNamed: named.has(team),
      statuses: await listStatuses(api, team.id),
      labels: await listLabels(api, team.id),
    })),
  );
}
