import type { Changes } from '../../shared/workspace.ts';
import { NeedsPerson } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

/** Returns the work that the branch already holds. */
export async function prepareWorkspace(issue: Issue, takeBase = true): Promise<Changes> {
  const request = { site: issue.site, startFrom: issue.record.keptCommit, takeBase };
  const prepared = await issue.atSite('quick', 'Prepare the workspace', (host) =>
    host.prepareWorkspace(request),
  );
  if ('conflicts' in prepared)
    throw new NeedsPerson({ reason: 'branch_conflict', paths: prepared.conflicts });
  return prepared.changes;
}
