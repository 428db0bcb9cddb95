import { inputError, invalidArgument } from './errors.ts';
import { succeeded, type ById, type Session } from './queries.ts';
import type { Label, Project, State } from './records.ts';
import { GREY, STOCK_STATUSES } from './seed.ts';
import type { View } from './views.ts';

type Named<Row> = Partial<Row> & { name: string };

const CREATABLE_TYPES = ['backlog', 'unstarted', 'started', 'completed', 'canceled'];

export function teamMutations({ store, views }: Session): View {
  const refuseTakenName = (teamId: string, name: string | undefined, ownId?: string): void => {
    if (store.statesOf(teamId).some((state) => state.name === name && state.id !== ownId)) {
      throw inputError('Duplicate workflow state name', `The team already has a status named ${name}.`);
    }
  };
  return {
    teamCreate(args: { input: Named<{ id: string; key: string }>; copySettingsFromTeamId?: string }) {
      const { id, name } = args.input;
      const key = (args.input.key ?? name.slice(0, 3)).toUpperCase();
      if (store.teams.where((team) => team.key === key).length > 0) throw inputError('Duplicate team key');
      const source = args.copySettingsFromTeamId;
      const statuses = source ? store.statesOf(store.team(source).id) : STOCK_STATUSES;
      const team = store.teams.insert({ key, name, lastNumber: 0 }, id);
      statuses.forEach((status, position) =>
        store.states.insert({ ...status, position, teamId: team.id, color: GREY }),
      );
      return succeeded(store, { team: views.team(team) });
    },
    workflowStateCreate({ input }: { input: Named<State> & Pick<State, 'teamId' | 'type' | 'color'> }) {
      if (!CREATABLE_TYPES.includes(input.type)) {
        throw invalidArgument(`type must be one of: ${CREATABLE_TYPES.join(', ')}.`);
      }
      const teamId = store.team(input.teamId).id;
      refuseTakenName(teamId, input.name, input.id);
      const position = input.position ?? store.statesOf(teamId).length;
      const state = store.states.insert({ ...input, teamId, position }, input.id);
      return succeeded(store, { workflowState: views.state(state) });
    },
    workflowStateUpdate({ id, input }: ById & { input: Partial<State> }) {
      refuseTakenName(store.states.get(id).teamId, input.name, id);
      return succeeded(store, { workflowState: views.state(store.states.update(id, withoutNulls(input))) });
    },
    workflowStateArchive({ id }: ById) {
      if (store.issues.where((issue) => issue.stateId === id && !issue.archivedAt).length > 0) {
        throw inputError('Unable to archive a workflow state that has issues');
      }
      return succeeded(store, { entity: views.state(store.states.update(id, { archivedAt: store.now() })) });
    },
    issueLabelCreate({ input }: { input: Named<Label> }) {
      const teamId = input.teamId ? store.team(input.teamId).id : null;
      const clashes = (label: Label): boolean =>
        label.name.toLowerCase() === input.name.toLowerCase() &&
        (!teamId || (label.teamId ?? teamId) === teamId);
      if (store.labels.where(clashes).length > 0) throw inputError('duplicate label name');
      const label = store.labels.insert({ ...input, teamId, color: input.color ?? GREY }, input.id);
      return succeeded(store, { issueLabel: views.label(label) });
    },
    projectCreate({ input }: { input: Named<Project> & { teamIds: string[] } }) {
      for (const teamId of input.teamIds) store.team(teamId);
      const fields = {
        name: input.name,
        description: input.description ?? '',
        content: input.content ?? null,
      };
      return succeeded(store, { project: views.project(store.projects.insert(fields, input.id)) });
    },
    projectUpdate: ({ id, input }: ById & { input: Partial<Project> }) =>
      succeeded(store, { project: views.project(store.projects.update(id, withoutNulls(input))) }),
  };
}

function withoutNulls<Row extends object>(input: Partial<Row>): Partial<Row> {
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)) as Partial<Row>;
}
