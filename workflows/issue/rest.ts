import { condition, workflowInfo } from '@temporalio/workflow';
import { display } from './display.ts';
import { Overtaken } from './interruptions.ts';
import type { Issue } from './issue.ts';
import type { BranchHint, BranchWait } from './messages.ts';

/** The workflow's main loop has something to do: obey an order, or continue as new. */
export function isWantedElsewhere({ observer }: Issue): boolean {
  return observer.memory.order !== null || workflowInfo().continueAsNewSuggested;
}

/** Waits within a phase, at no cost in calls. Any news of the issue or its pull request ends the phase. */
export async function rest(
  issue: Issue,
  reason: string,
  detail: string,
  isDue: () => boolean,
  atMostMs: number | null = null,
): Promise<void> {
  const { observer } = issue;
  display(issue.situation, reason, detail);
  observer.memory.turnsInPlace = 0;
  const isCalled = (): boolean => observer.hasNews || isWantedElsewhere(issue);
  const isOver = (): boolean => isDue() || isCalled();
  await (atMostMs === null ? condition(isOver) : condition(isOver, atMostMs));
  if (isCalled()) throw new Overtaken();
}

/** Waits until a branch has moved on from `tip`, or the checks in `failed` no longer all fail there. */
export function restUntilMoved(
  issue: Issue,
  reason: BranchWait,
  detail: string,
  seen: Pick<BranchHint, 'failed'> & { tip: string | null },
): Promise<void> {
  return rest(issue, reason, detail, () => {
    const heard = issue.observer.branchNews;
    if (heard?.reason !== reason) return false;
    return (
      heard.tip !== seen.tip || (seen.failed ?? []).some((name) => heard.failed?.includes(name) === false)
    );
  });
}
