import type { SessionActivities } from '../../workflows/issue/sessions/activities.ts';
import { startOf } from '../agents/excerpt.ts';
import type { IssueContext } from '../issue/context.ts';
import { factsOf } from '../issue/facts.ts';
import { offerInput } from '../issue/moves.ts';
import { audienceFor, MAX_BODY_LENGTH } from '../issue/post.ts';
import { isQuotaShort } from '../linear/limits.ts';
import { fetchIssue, moveAsAsked } from '../linear/issues.ts';
import { ensureActivity, fetchSession, linkSession } from '../linear/sessions.ts';
import { openAsks } from './asks.ts';
import { contentFor } from './wording.ts';

export function createSessionActivities(context: IssueContext): SessionActivities {
  const { linear, redactor } = context;
  return {
    async readAsks({ sessionId }) {
      const session = await fetchSession(linear, sessionId);
      return session ? openAsks(context, session) : [];
    },

    async ensureSaid({ sessionId, issue, key, saying }) {
      if (saying.kind === 'working' && isQuotaShort(linear)) return;
      const { type, body } = contentFor(issue, saying, audienceFor(context, issue));
      const content = { type, body: startOf(redactor.redact(body), MAX_BODY_LENGTH) };
      await ensureActivity(linear, { sessionId, key, content });
      if (saying.kind === 'review' && !isQuotaShort(linear))
        await linkSession(linear, sessionId, { label: 'Pull request', url: saying.pullRequest.url });
    },

    async ensureAskedMove({ issueId, span, to }) {
      const issue = await fetchIssue(linear, issueId);
      if (issue === null) return null;
      const facts = await factsOf(context, issue, null);
      // An earlier try may have landed, and only its reply was lost.
      if (facts.simple ? facts.simple.isLabelled && facts.status === 'readyForBuild' : facts.status === to)
        return facts;
      if (facts.span !== span) return null;
      return factsOf(
        context,
        await moveAsAsked(linear, issueId, await offerInput(context, issue.team.id, to)),
        null,
      );
    },
  };
}
