import { z } from 'zod';
import { isActive, KNOWN_STATUSES } from '../../workflows/issue/status.ts';
import type { Services } from '../issue/context.ts';
import { historyEntrySchema, listedSchema } from '../linear/issues.ts';
import { allPages, nodesOf, pageOf, timestamp } from '../linear/pages.ts';

const named = z.object({ name: z.string() });
const spans = pageOf(
  z.object({ id: z.string(), stateId: z.string(), startedAt: timestamp, state: named.nullable() }),
);
const history = pageOf(historyEntrySchema.extend({ toState: named.nullable() }));

const issueSchema = listedSchema.extend({
  title: z.string(),
  url: z.string(),
  archivedAt: z.string().nullable(),
  state: z.object({ id: z.string(), name: z.string(), type: z.string() }),
  team: z.object({ id: z.string() }),
  project: named.nullable(),
  labels: nodesOf(named),
  stateHistory: spans,
  history,
});
const listReply = z.object({ issues: pageOf(issueSchema) });
const spansReply = z.object({ issue: z.object({ stateHistory: spans }) });
const historyReply = z.object({ issue: z.object({ history }) });

type Listed = z.output<typeof issueSchema>;

export interface IssueHistory extends Omit<Listed, 'stateHistory' | 'history'> {
  spans: Listed['stateHistory']['nodes'];
  history: Listed['history']['nodes'];
}

/** The teams' issues that changed since then or are in a working status, each with all that Linear knows of its moves. */
export async function readHistories({ linear, directory }: Services, since: string): Promise<IssueHistory[]> {
  const teamIds = directory.teams.map(({ id }) => id);
  const stateIds = directory.teams.flatMap(({ states }) =>
    KNOWN_STATUSES.filter(isActive).flatMap((status) => states[status]?.id ?? []),
  );
  const listed = await allPages(
    async (after) =>
      (await linear.send('AuditedIssues', { teamIds, stateIds, since, after }, listReply)).issues,
  );
  const issues: IssueHistory[] = [];
  for (const { stateHistory, ...issue } of listed) {
    const { id } = issue;
    issues.push({
      ...issue,
      spans: await allPages(async (after) =>
        after === null
          ? stateHistory
          : (await linear.send('Spans', { id, after }, spansReply)).issue.stateHistory,
      ),
      history: await allPages(async (after) =>
        after === null
          ? issue.history
          : (await linear.send('History', { id, after }, historyReply)).issue.history,
      ),
    });
  }
  return issues;
}
