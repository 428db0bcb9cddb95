import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import type { Placement } from '../../workflows/plan/activities.ts';
import { permanent } from '../failures.ts';
import type { LinearApi } from '../linear/api.ts';
import type { Directory } from '../linear/directory.ts';
import { ensureLabel } from '../linear/labels.ts';
import { type ensureIssue, readPlacement } from '../linear/new-issues.ts';

/** Linear's ids for where a run files. An issue starts in the backlog, and moves on to `readyId` once it is whole. */
export async function placementIn(
  api: LinearApi,
  config: Config,
  directory: Directory,
  teamKey: string,
  status: 'readyForBuild' | 'pmReview',
): Promise<Placement> {
  const team = directory.teams.find(({ key }) => sameName(key, teamKey));
  const isSimple = config.lifecycle.board === 'simple';
  const readyId = (team?.states[status] ?? (isSimple ? team?.states.building : undefined))?.id;
  if (!team || !readyId) throw permanent(`linear.teams no longer lists ${teamKey}.`);
  // Without the label and the project that config asks for, the issue workflow would pass the issue by.
  const { labels, projects } = config.linear.only;
  const place = await readPlacement(api, team.id, { label: labels[0], project: projects[0] });
  const start = isSimple ? [await ensureLabel(api, team.id, config.linear.labels.start)] : [];
  return { teamId: team.id, readyId, ...place, labelIds: [...new Set([...place.labelIds, ...start])] };
}

/** From then on the issue is people's and the issue workflow's to change, and a retry must leave it alone. */
export function hasMoved(
  { state, stateHistory, archivedAt }: Awaited<ReturnType<typeof ensureIssue>>,
  backlogId: string,
): boolean {
  return state.id !== backlogId || stateHistory.length > 1 || archivedAt !== null;
}
