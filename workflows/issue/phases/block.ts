import type { Blocker } from '../blocker.ts';
import type { Issue } from '../issue.ts';

export async function block(issue: Issue, blocker: Blocker): Promise<void> {
  const notice = { kind: 'blocked', blocker, record: issue.record } as const;
  const comment = await issue.comment(issue.key('blocked', blocker.reason), notice);
  issue.observer.memory.sessions.blocked = notice;
  issue.note({ blockedBy: blocker.reason });
  await issue.moveTo('blocked', { blocked_comment: comment.id });
}
