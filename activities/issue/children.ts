import { log } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import { shareName } from '../../config/names.ts';
import type { ChildActivities } from '../../workflows/issue/activities.ts';
import type { Child } from '../../workflows/issue/facts.ts';
import { justAfter } from '../../workflows/issue/history.ts';
import { isEntry } from '../../workflows/issue/status.ts';
import { isPermanent, messageOf, permanent } from '../failures.ts';
import { editLinearComment } from '../linear/comments.ts';
import { isClosedType, moveAsAsked } from '../linear/issues.ts';
import { nodesOf, pageOf } from '../linear/pages.ts';
import type { IssueContext } from './context.ts';
import { factsOf, headingOf } from './facts.ts';
import { offerInput } from './moves.ts';
import { post } from './post.ts';
import { isInScope, labelNames } from './scope.ts';
import { wake } from './wake.ts';
import { childrenComment } from './wording/children.ts';

const MAX_CHILDREN = 100;
const UNSTARTED = ['triage', 'backlog', 'unstarted'];

const named = z.object({ name: z.string() });
const childSchema = z.object({
  id: z.string(),
  identifier: z.string(),
  title: z.string(),
  url: z.string(),
  subIssueSortOrder: z.number().nullable(),
  state: named.extend({ id: z.string(), type: z.string() }),
  team: z.object({ id: z.string() }),
  project: named.nullable(),
  labels: nodesOf(named),
});
const childrenReply = z.object({ issue: z.object({ children: pageOf(childSchema) }) });

type LinearChild = z.output<typeof childSchema>;

export function createChildActivities(context: IssueContext, client: Client): ChildActivities {
  const { config, directory, linear, redactor } = context;

  async function list(id: string): Promise<LinearChild[]> {
    const { children } = (await linear.send('Children', { id, count: MAX_CHILDREN }, childrenReply)).issue;
    if (children.pageInfo.hasNextPage)
      throw permanent(
        `This issue has more than ${MAX_CHILDREN} sub-issues. Group them under several parents.`,
      );
    return children.nodes.toSorted((a, b) => (a.subIssueSortOrder ?? 0) - (b.subIssueSortOrder ?? 0));
  }

  function progressOf(child: LinearChild): Child['progress'] {
    const { type, id } = child.state;
    if (isClosedType(type)) return type === 'completed' ? 'done' : 'canceled';
    if (!isInScope(context, child)) return 'out_of_scope';
    const { start, blocked } = config.linear.labels;
    const has = (label: string): boolean => shareName([label], labelNames(child));
    if (directory.statusOf(id) === 'blocked' || has(blocked)) return 'needs_person';
    const isReady = isEntry(directory.statusOf(id)) && (config.lifecycle.board === 'detailed' || has(start));
    return UNSTARTED.includes(type) && !isReady ? 'not_started' : 'open';
  }

  return {
    readChildren: async ({ issueId }) =>
      (await list(issueId)).map((child) => ({
        key: child.identifier,
        ...headingOf(context, child),
        statusName: child.state.name,
        progress: progressOf(child),
      })),

    // All are made ready at once: each waits for its own blockers, as any issue does.
    async ensureChildrenStarted({ issueId, to, askedBy }) {
      for (const child of await list(issueId)) {
        const status = directory.statusOf(child.state.id);
        const progress = progressOf(child);
        // One that is ready may have been moved by an earlier try, and has yet to hear who asked.
        if (progress !== 'not_started' && !(progress === 'open' && isEntry(status))) continue;
        try {
          const change = progress === 'open' ? {} : await offerInput(context, child.team.id, to);
          const moved = await factsOf(context, await moveAsAsked(linear, child.id, change), null);
          const { id, key, updatedAt, history } = moved;
          const movedAt = history.at(-1)?.at ?? updatedAt;
          const at = moved.simple ? justAfter([movedAt, updatedAt]) : movedAt;
          const entered =
            askedBy && isEntry(moved.status) ? { status: moved.status, at, askedBy } : undefined;
          await wake(client, { id, key }, { about: 'issue', updatedAt, entered });
        } catch (error) {
          // The parent's list shows it as not started.
          if (!isPermanent(error)) throw error;
          log.warn('Could not start a sub-issue', { issue: child.identifier, cause: messageOf(error) });
        }
      }
    },

    async ensureChildrenShown({ issue, children }) {
      const key = `${issue.id}:children`;
      const body = childrenComment(children);
      if (!(await editLinearComment(linear, { key, body: redactor.redact(body) })))
        await post(context, { issue, key }, () => body);
    },
  };
}
