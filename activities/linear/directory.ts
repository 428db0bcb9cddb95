import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import { KNOWN_STATUSES, type KnownStatus, type Status, STATUS_NAMES } from '../../workflows/issue/status.ts';
import type { LinearApi } from './api.ts';
import { allPages, pageOf } from './pages.ts';
import { listTeams } from './team-setup.ts';

export interface TeamState {
  id: string;
  name: string;
}

export interface Team {
  id: string;
  key: string;
  /** A status that this config does not need may be missing. */
  states: Partial<Record<KnownStatus, TeamState>>;
}

/** The configured teams and their statuses. It goes by ids, so a status that is renamed later keeps its meaning. */
export interface Directory {
  teams: Team[];
  team(teamId: string): Team | null;
  statusOf(stateId: string): Status;
}

const statesReply = z.object({
  workflowStates: pageOf(z.object({ id: z.string(), name: z.string(), team: z.object({ id: z.string() }) })),
});

export async function readDirectory(api: LinearApi, config: Config): Promise<Directory> {
  const real = await listTeams(api);
  const chosen = config.linear.teams.map(({ key, statuses }, index) => {
    const team = real.find((candidate) => sameName(candidate.key, key));
    if (team) return { ...team, statuses };
    const known = real.map((other) => `${other.key} (${other.name})`).join(', ');
    const place = config.place('linear', 'teams', index);
    throw new InputError(
      `${place}: ${api.identity === 'app' ? 'The Linear app' : 'LINEAR_API_KEY'} reaches no team with the key ${key}. It reaches: ${known}.`,
    );
  });
  const teamIds = chosen.map(({ id }) => id);
  const states = await allPages(
    async (after) => (await api.send('Statuses', { teamIds, after }, statesReply)).workflowStates,
  );

  const teams = chosen.map(({ id, key, statuses }) => {
    const own = states.filter(({ team }) => team.id === id);
    const match = matchStatuses(
      { ...STATUS_NAMES, ...config.linear.statuses, ...statuses },
      own,
      optionalStatuses(config),
    );
    if (match.problems.length === 0) return { id, key, states: match.states };
    throw new InputError(
      [
        `${config.place('linear', 'statuses')}: the statuses of team ${key} do not fit.`,
        ...match.problems.map((problem) => `  ${problem}`),
        `The team's statuses are: ${own.map(({ name }) => name).join(', ')}.`,
      ].join('\n'),
    );
  });
  return directoryOf(teams);
}

/** The statuses that a team may lack under this config. */
export function optionalStatuses({ lifecycle, repos }: Pick<Config, 'lifecycle' | 'repos'>): KnownStatus[] {
  const optional: KnownStatus[] = lifecycle.engineeringReview ? [] : ['engineeringReview'];
  if (repos.every(({ baseBranch, productionBranch = baseBranch }) => productionBranch === baseBranch))
    optional.push('mergedToDev');
  return optional;
}

export function matchStatuses(
  names: Record<KnownStatus, string>,
  real: readonly TeamState[],
  optional: readonly KnownStatus[],
): { states: Team['states']; problems: string[] } {
  const states: Team['states'] = {};
  const problems: string[] = [];
  for (const status of KNOWN_STATUSES) {
    // A team that needs no such status may have mapped `merged` to its name.
    if (status === 'mergedToDev' && optional.includes(status)) continue;
    const name = names[status];
    const exact = real.filter((state) => state.name === name);
    const [state, twin] =
      exact.length > 0 ? exact : real.filter((candidate) => sameName(candidate.name, name));
    const taken = KNOWN_STATUSES.find((other) => state && states[other]?.id === state.id);
    if (!state) {
      if (optional.includes(status)) continue;
      problems.push(
        `There is no "${name}". Create it in Linear, or set linear.statuses.${status} to another.`,
      );
    } else if (twin) problems.push(`"${name}" fits both "${state.name}" and "${twin.name}". Rename one.`);
    else if (taken)
      problems.push(`${taken} and ${status} are both "${state.name}". Each needs a status of its own.`);
    else states[status] = { id: state.id, name: state.name };
  }
  return { states, problems };
}

function directoryOf(teams: Team[]): Directory {
  const statuses = new Map<string | undefined, KnownStatus>(
    teams.flatMap(({ states }) => KNOWN_STATUSES.map((status) => [states[status]?.id, status] as const)),
  );
  return {
    teams,
    team: (teamId) => teams.find(({ id }) => id === teamId) ?? null,
    statusOf: (stateId) => statuses.get(stateId) ?? 'other',
  };
}
