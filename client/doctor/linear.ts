import type { LinearApi } from '../../activities/linear/api.ts';
import { matchBoard, type Team } from '../../activities/linear/directory.ts';
import {
  type ListedStatus,
  listGitAutomations,
  listLabels,
  listProjects,
  listStatuses,
  listTeams,
  readViewer,
} from '../../activities/linear/team-setup.ts';
import type { Config } from '../../config/load.ts';
import { sameName, shareName } from '../../config/names.ts';
import { isEntry, KNOWN_STATUSES } from '../../workflows/issue/status.ts';
import { labelKeysOf } from '../setup/labels.ts';
import { misfitOf, missingStatuses, statusNames } from '../setup/status-fit.ts';
import { fail, failureOf, type Finding, ok, run, type Verdict, warn } from './finding.ts';
import { linearEvents } from './webhook-events.ts';

export async function linearKey(api: LinearApi): Promise<Verdict> {
  const { name, workspace } = await readViewer(api);
  return ok(
    api.identity === 'app'
      ? `Pawl is the app ${name}, in ${workspace}.`
      : `A personal key in ${workspace}, so Pawl's writes carry the name ${name}. Only --deep tries whether it may write.`,
  );
}

export async function checkTeams(api: LinearApi, config: Config): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, { key }] of config.linear.teams.entries()) {
    try {
      findings.push(...(await checkTeam(api, config, key, index)));
    } catch (error) {
      findings.push({ check: 'statuses', subject: key, ...failureOf(error) });
    }
  }
  return findings;
}

async function checkTeam(api: LinearApi, config: Config, key: string, index: number): Promise<Finding[]> {
  const teams = await listTeams(api);
  const team = teams.find((each) => sameName(each.key, key));
  if (!team) {
    const message = `The key reaches no such team. It reaches: ${teams.map((each) => each.key).join(', ') || 'none'}.`;
    return [
      {
        check: 'linear_key',
        subject: key,
        ...fail(message, 'Correct linear.teams, or give the key access to the team.'),
      },
    ];
  }
  const real = await listStatuses(api, team.id);
  const match = matchBoard(config, index, real);
  const findings = await Promise.all([
    run('statuses', key, () => statuses(config, index, real, match)),
    run('labels', key, async () => labels(config, await listLabels(api, team.id))),
    run('git_automations', key, () => automations(api, config, team.id, real, match.states)),
  ]);
  return [...findings, ...(await linearEvents(api, config, team))];
}

function statuses(
  config: Config,
  index: number,
  real: ListedStatus[],
  { states, problems }: ReturnType<typeof matchBoard>,
): Verdict {
  const names = statusNames(config, index);
  const isSimple = config.lifecycle.board === 'simple';
  const missing = isSimple ? [] : missingStatuses(config, index, real).map((status) => names[status]);
  if (missing.length > 0)
    return fail(
      `It lacks: ${missing.join(', ')}.`,
      'Run `pawl init`, which creates them or maps them to your own. `pawl init --board simple` needs none of them.',
    );
  if (problems.length > 0)
    return fail(problems.join(' '), 'Correct linear.statuses, or rename the statuses in Linear.');
  const misfits = KNOWN_STATUSES.flatMap((status) =>
    real.filter(({ id }) => id === states[status]?.id).flatMap((state) => misfitOf(status, state) ?? []),
  );
  if (misfits.length > 0) return warn(misfits.join(' '), 'Map it to another status, with `pawl init --map`.');
  const used = KNOWN_STATUSES.flatMap((status) => states[status]?.name ?? []);
  return ok(isSimple ? `The simple board uses ${used.join(', ')}.` : `All ${used.length} are there.`);
}

function labels(config: Config, real: string[]): Verdict {
  const { linear } = config;
  const needed = labelKeysOf(config).map((key) => linear.labels[key]);
  const lacking = (names: string[]): string[] => names.filter((name) => !shareName([name], real));
  const [gates, own] = [lacking(linear.only.labels), lacking(needed)];
  if (gates.length > 0) {
    const isShut = gates.length === linear.only.labels.length;
    return (isShut ? fail : warn)(
      `It lacks ${gates.join(', ')}, which linear.only.labels names${isShut ? ', so Pawl would take none of its issues' : ''}.`,
      'Create the label in Linear, or correct the name.',
    );
  }
  if (own.length > 0) return warn(`It lacks: ${own.join(', ')}.`, 'Run `pawl init`, which creates them.');
  return ok(`${needed.join(' and ')} are there.`);
}

export async function projects(api: LinearApi, { linear, repos }: Config): Promise<Verdict> {
  const gates = linear.only.projects;
  const named = [...new Set([...gates, ...repos.flatMap((repo) => repo.projects)])];
  if (named.length === 0) return ok('The config names none.');
  const real = await listProjects(api);
  const lacking = named.filter((name) => !shareName([name], real));
  if (lacking.length === 0) return ok(`Linear has ${named.join(', ')}.`);
  const isShut = gates.length > 0 && !shareName(gates, real);
  return (isShut ? fail : warn)(
    `The key reaches no project ${lacking.join(' or ')}${isShut ? ', so under linear.only.projects Pawl would take no issue' : ''}.`,
    'Create the project in Linear, or correct the name.',
  );
}

async function automations(
  api: LinearApi,
  { lifecycle }: Config,
  teamId: string,
  real: ListedStatus[],
  states: Team['states'],
): Promise<Verdict> {
  const rules = (await listGitAutomations(api, teamId)).flatMap(({ event, state }) =>
    state ? [{ event, ...state }] : [],
  );
  if (rules.length === 0) return ok('Linear moves no issue for a pull request.');
  const listed = (some: typeof rules): string =>
    some.map(({ event, name }) => `${name} on ${event}`).join(', ');
  const fix = "In the team's settings in Linear, set the pull request automations to take no action.";
  // These moves are a person's word to Pawl.
  const orders = KNOWN_STATUSES.filter(
    (status) => isEntry(status) || status === 'readyToMerge' || status === 'needsRevision',
  );
  const ordering = rules.filter(({ id }) => orders.some((status) => states[status]?.id === id));
  if (ordering.length > 0)
    return fail(`Linear itself would give Pawl orders, by moving issues to ${listed(ordering)}.`, fix);
  // Linear's own defaults show the same picture as the simple board does.
  const isUsual = ({ id, event }: (typeof rules)[number]): boolean =>
    real.find((state) => state.id === id)?.type === (event === 'merge' ? 'completed' : 'started');
  if (lifecycle.board === 'simple' && rules.every(isUsual))
    return ok(
      `Linear moves issues to ${listed(rules)}. Pawl's pull requests opt out, and no such move approves one.`,
    );
  return warn(
    `Linear moves issues to ${listed(rules)}. Pawl's pull requests opt out, but a person's that names the same issue can move it and stop the work.`,
    fix,
  );
}
