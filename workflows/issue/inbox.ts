import type { IssueFacts, PullRequestFacts } from './facts.ts';
import type { Hint } from './messages.ts';

export interface Known {
  issue: IssueFacts | null;
  pullRequest: PullRequestFacts | null;
}

const MAX_HINTS = 50;

export function addHint(hints: readonly Hint[], hint: Hint): Hint[] {
  const others = hints.filter((other) => JSON.stringify(other) !== JSON.stringify(hint));
  return others.length < MAX_HINTS ? [...others, hint] : [{ about: 'anything' }];
}

/**
 * Whether a hint tells of something that the last read did not show. Pawl's own writes, and events that come
 * twice or late, do not: so they cost nothing, whoever the event names as its author.
 */
export function isNews(hint: Hint, { issue, pullRequest }: Known): boolean {
  if (issue === null) return true;
  switch (hint.about) {
    case 'issue':
      if (hint.openBlockers !== undefined && hint.openBlockers !== issue.openBlockers.length) return true;
      if (hint.updatedAt === issue.updatedAt) return (hint.entered?.status ?? issue.status) !== issue.status;
      return hint.updatedAt > issue.updatedAt;
    case 'pullRequest':
      return pullRequest !== null && (hint.state !== pullRequest.state || hint.head !== pullRequest.head);
    case 'checks':
    case 'feedback':
    case 'branch':
    case 'session':
      return false;
    case 'anything':
      return true;
  }
}
