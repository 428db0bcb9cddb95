import type { Decision } from '../route.ts';
import type { Situation } from '../situation.ts';
import { isMerged } from '../status.ts';
import { describeDecision } from '../wording.ts';
import type { Line } from './activities.ts';
import type { SessionMemory } from './memory.ts';

/** What a session is told of a decision. After each ask it is told anew what the issue waits for. */
export function lineFor(
  decision: Decision,
  situation: Situation,
  { blocked, mutedIn }: Pick<SessionMemory, 'blocked' | 'mutedIn'>,
  askId: string,
): Line | null {
  const { issue, record } = situation;
  const pullRequest = record?.pullRequest ?? null;
  const detail = describeDecision(decision, situation);
  if (pullRequest && record && isMerged(record.status) && isMerged(issue.status))
    return { key: `merged:${pullRequest.url}`, saying: { kind: 'merged', pullRequest } };

  if (decision.do !== 'wait' && decision.do !== 'leave') {
    if (!['plan', 'build', 'revise', 'merge'].includes(decision.do)) return null;
    return { key: `${decision.do}:${issue.span}`, saying: { kind: 'working', detail, pullRequest } };
  }
  if (issue.span === mutedIn || decision.reason === 'other_installation') return null;
  if (decision.reason === 'review' && pullRequest) {
    const key = `${askId}:review:${record?.handoffs.at(-1)?.commentId}`;
    return { key, saying: { kind: 'review', pullRequest } };
  }
  const isOwnBlock = decision.reason === 'blocked' && record?.status === 'blocked';
  return {
    key: `${askId}:${decision.reason}:${issue.span}`,
    saying: (isOwnBlock ? blocked : null) ?? { kind: 'waiting', detail },
  };
}
