import { ActivityFailure, CancellationScope, condition } from '@temporalio/workflow';
import { explain, isFailedStep, lacksKey } from '../shared/failures.ts';
import { isHostGone } from '../shared/host.ts';
import { supervise } from '../shared/supervise.ts';
import type { Blocker } from './blocker.ts';
import { hold } from './hold.ts';
import { Held, NeedsPerson, Overtaken } from './interruptions.ts';
import type { Issue } from './issue.ts';
import { block } from './phases/block.ts';
import { build } from './phases/build.ts';
import { close } from './phases/close.ts';
import { handOff, sendBack } from './phases/hand-off.ts';
import { merge } from './phases/merge.ts';
import { plan, reroute } from './phases/plan.ts';
import { followToProduction } from './phases/promote.ts';
import { answerChecks } from './phases/red-checks.ts';
import { callRevision, finishPushedRevision, revise } from './phases/revise.ts';
import type { Work } from './route.ts';

/** Carries out one decision. However it ends, the workflow is fit to decide again. */
export async function perform(issue: Issue, work: Work): Promise<void> {
  const { observer } = issue;
  try {
    await supervise(
      () =>
        supervise(
          () => runOrBlock(issue, work),
          () => issue.guard(),
        ),
      async () => {
        await condition(() => observer.memory.order === 'stop');
        throw new Overtaken();
      },
    );
  } catch (error) {
    observer.distrust();
    if (error instanceof Overtaken) return;
    if (lacksKey(error)) throw error;
    if (!(error instanceof ActivityFailure) || CancellationScope.current().consideredCancelled) throw error;
    // Not even Blocked could be written. Trying again at once would only repeat the error.
    observer.memory.halt = { span: issue.facts.span, error: explain(error) };
  }
}

async function runOrBlock(issue: Issue, work: Work): Promise<void> {
  try {
    await runPhase(issue, work);
  } catch (error) {
    if (error instanceof Held) {
      await hold(issue, work, error);
      throw new Overtaken();
    }
    if (isHostGone(error)) {
      issue.note({ host: null });
      throw new Overtaken();
    }
    if (work.do === 'block' || lacksKey(error)) throw error;
    const blocker = blockerFor(error);
    await issue.confirm();
    await block(issue, blocker);
  }
}

function blockerFor(error: unknown): Blocker {
  if (error instanceof NeedsPerson) return error.blocker;
  if (isFailedStep(error)) return { reason: 'error', detail: explain(error) };
  throw error;
}

async function runPhase(issue: Issue, work: Work): Promise<void> {
  switch (work.do) {
    case 'plan':
      return plan(issue);
    case 'reroute':
      return reroute(issue);
    case 'build':
      return build(issue);
    case 'handOff':
      await finishPushedRevision(issue);
      return handOff(issue);
    case 'revise':
      if (!work.revision) throw new Overtaken();
      return revise(issue, work.revision);
    case 'callRevision':
      return callRevision(issue, 'changes_requested');
    case 'answerChecks':
      return answerChecks(issue, work.checks);
    case 'sendBack':
      return sendBack(issue, work.reason, work.to);
    case 'merge':
      return merge(issue, work.approval);
    case 'close':
      return close(issue);
    case 'promote':
      return followToProduction(issue);
    case 'block':
      return block(issue, work.blocker);
  }
}
