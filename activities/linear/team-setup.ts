import { z } from 'zod';
import type { LinearApi } from './api.ts';
import { allPages, nodesOf, pageOf } from './pages.ts';

const named = z.object({ name: z.string() });
const success = z.object({ success: z.literal(true) });
const team = named.extend({ id: z.string(), key: z.string() });
const status = named.extend({ id: z.string(), type: z.string(), position: z.number() });
const automation = z.object({ event: z.string(), state: named.extend({ id: z.string() }).nullable() });
const viewerReply = z.object({
  viewer: named.extend({ app: z.boolean(), admin: z.boolean() }),
  organization: named,
});

export type ListedTeam = z.output<typeof team>;
export type ListedStatus = z.output<typeof status>;
export type Viewer = z.output<typeof viewerReply>['viewer'] & { workspace: string };

export async function readViewer(api: LinearApi): Promise<Viewer> {
  const { viewer, organization } = await api.send('Viewer', {}, viewerReply);
  return { ...viewer, workspace: organization.name };
}

export function listTeams(api: LinearApi): Promise<ListedTeam[]> {
  const reply = z.object({ teams: pageOf(team) });
  return allPages(async (after) => (await api.send('Teams', { after }, reply)).teams);
}

export async function listStatuses(api: LinearApi, teamId: string): Promise<ListedStatus[]> {
  const reply = z.object({ workflowStates: pageOf(status) });
  const all = await allPages(
    async (after) => (await api.send('TeamStatuses', { teamId, after }, reply)).workflowStates,
  );
  return all.toSorted((a, b) => a.position - b.position);
}

/** The team's own, and those of the whole workspace. */
export async function listLabels(api: LinearApi, teamId: string): Promise<string[]> {
  const reply = z.object({ issueLabels: pageOf(named) });
  const all = await allPages(
    async (after) => (await api.send('TeamLabels', { teamId, after }, reply)).issueLabels,
  );
  return all.map(({ name }) => name);
}

export async function listProjects(api: LinearApi): Promise<string[]> {
  const reply = z.object({ projects: pageOf(named) });
  const all = await allPages(async (after) => (await api.send('Projects', { after }, reply)).projects);
  return all.map(({ name }) => name);
}

/** A rule with no `state` is one that a person has turned off. */
export async function listGitAutomations(
  api: LinearApi,
  teamId: string,
): Promise<z.output<typeof automation>[]> {
  const reply = z.object({ team: z.object({ gitAutomationStates: nodesOf(automation) }) });
  return (await api.send('GitAutomations', { teamId }, reply)).team.gitAutomationStates;
}

export async function countIssuesIn(api: LinearApi, stateId: string): Promise<number> {
  const reply = z.object({ issues: pageOf(z.unknown()) });
  const all = await allPages(
    async (after) => (await api.send('IssuesInStatus', { stateId, after }, reply)).issues,
  );
  return all.length;
}

export async function createStatus(
  api: LinearApi,
  input: Omit<ListedStatus, 'id'> & { teamId: string; color: string },
): Promise<void> {
  await api.send('CreateStatus', { input }, z.object({ workflowStateCreate: success }));
}

export async function createLabel(
  api: LinearApi,
  input: { teamId: string; name: string; description: string },
): Promise<void> {
  await api.send('CreateLabel', { input }, z.object({ issueLabelCreate: success }));
}
