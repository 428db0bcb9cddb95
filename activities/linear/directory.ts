import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import {
  type Board,
  KNOWN_STATUSES,
  type KnownStatus,
  type Status,
  STATUS_NAMES,
} from '../../workflows/issue/status.ts';
import type { LinearApi } from './api.ts';
import { allPages, pageOf } from './pages.ts';
import { listTeams } from './team-setup.ts';

export interface TeamState {
  id: string;
  name: string;
}

export type TypedState = TeamState & { type: string; position: number };

export interface Team {
  id: string;
  key: string;
  /** A status that this config does not need may be missing. The simple board has only those of `SIMPLE_STATUSES`. */
  states: Partial<Record<KnownStatus, TeamState>>;
}

interface Match {
  states: Team['states'];
  problems: string[];
}

/** The configured teams and their statuses. It goes by ids, so a status that is renamed later keeps its meaning. */
export interface Directory {
  teams: Team[];
  team(teamId: string): Team | null;
  statusOf(stateId: string): Status;
  /** The same teams on the other board, as far as their statuses fit it, for work that began there. */
  former: Omit<Directory, 'former'>;
}

/** The simple board's statuses, with the names and types that Linear gives a new team. */
export const SIMPLE_STATUSES = {
  readyForBuild: { name: 'Todo', type: 'unstarted' },
  pmReview: { name: 'In Review', type: 'started' },
  building: { name: 'In Progress', type: 'started' },
  merged: { name: 'Done', type: 'completed' },
} as const;

const stateSchema = z.object({ id: z.string(), name: z.string(), type: z.string(), position: z.number() });
const statesReply = z.object({
  workflowStates: pageOf(stateSchema.extend({ team: z.object({ id: z.string() }) })),
});

export async function readDirectory(api: LinearApi, config: Config): Promise<Directory> {
  const real = await listTeams(api);
  const chosen = config.linear.teams.map(({ key }, index) => {
    const team = real.find((candidate) => sameName(candidate.key, key));
    if (team) return team;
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

  const on = (board: Board): Directory['former'] => {
    const teams = chosen.map(({ id, key }, index) => {
      const own = states.filter(({ team }) => team.id === id);
      const match = matchBoard(config, index, own, board);
      if (match.problems.length === 0 || board !== config.lifecycle.board)
        return { id, key, states: match.states };
      throw new InputError(
        [
          `${config.place('linear', 'statuses')}: the statuses of team ${key} do not fit.`,
          ...match.problems.map((problem) => `  ${problem}`),
          `The team's statuses are: ${own.map(({ name }) => name).join(', ')}.`,
          ...(board === 'detailed'
            ? ['Run `pawl init`. With `lifecycle.board: simple`, Pawl needs no new status.']
            : []),
        ].join('\n'),
      );
    });
    return directoryOf(teams, board === 'simple' ? states : []);
  };
  const { board } = config.lifecycle;
  return { ...on(board), former: on(board === 'simple' ? 'detailed' : 'simple') };
}

/** Which of a team's statuses a board uses, and what keeps them from fitting it. */
export function matchBoard(
  config: Pick<Config, 'linear' | 'lifecycle' | 'repos'>,
  teamIndex: number,
  real: readonly TypedState[],
  board: Board = config.lifecycle.board,
): Match {
  const named = { ...config.linear.statuses, ...config.linear.teams[teamIndex]?.statuses };
  return board === 'simple'
    ? matchSimple(named, real)
    : matchStatuses({ ...STATUS_NAMES, ...named }, real, optionalStatuses(config));
}

/** Each is the one that config names, or has Linear's name or the detailed board's, or is the first of its type. */
function matchSimple(named: Partial<Record<KnownStatus, string>>, real: readonly TypedState[]): Match {
  const states: Team['states'] = {};
  const problems: string[] = [];
  const keys = Object.keys(SIMPLE_STATUSES) as (keyof typeof SIMPLE_STATUSES)[];
  for (const key of [...keys.filter((each) => named[each]), ...keys.filter((each) => !named[each])]) {
    const { name, type } = SIMPLE_STATUSES[key];
    const wanted = named[key];
    const free = real
      .filter(({ id }) => !Object.values(states).some((state) => state.id === id))
      .toSorted((a, b) => a.position - b.position);
    const typed = free.filter((state) => state.type === type);
    const called = (among: TypedState[], text: string): TypedState | undefined =>
      among.find((state) => sameName(state.name, text));
    const isLike = (state: TypedState): boolean =>
      key !== 'pmReview' || (typed.length > 1 && /review/i.test(state.name) && !/plan/i.test(state.name));
    const state = wanted
      ? called(free, wanted)
      : (called(typed, name) ?? called(typed, STATUS_NAMES[key]) ?? typed.find(isLike));
    if (state) states[key] = { id: state.id, name: state.name };
    else if (wanted)
      problems.push(`linear.statuses.${key} is "${wanted}", which is missing or stands for another status.`);
    else if (key !== 'pmReview')
      problems.push(`There is no status of the type ${type}, such as "${name}". Create one in Linear.`);
  }
  return { states, problems };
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
): Match {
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

/** Any started status among `byType` reads as In Progress, and any completed one as Done. */
function directoryOf(teams: Team[], byType: readonly TypedState[]): Directory['former'] {
  const alike: Record<string, KnownStatus> = { started: 'building', completed: 'merged' };
  const statuses = new Map<string | undefined, KnownStatus | undefined>([
    ...byType.map(({ id, type }) => [id, alike[type]] as const),
    ...teams.flatMap(({ states }) => KNOWN_STATUSES.map((status) => [states[status]?.id, status] as const)),
  ]);
  return {
    teams,
    team: (teamId) => teams.find(({ id }) => id === teamId) ?? null,
    statusOf: (stateId) => statuses.get(stateId) ?? 'other',
  };
}
