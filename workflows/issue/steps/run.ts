import { explain, isFailedStep, lacksKey } from '../../shared/failures.ts';
import { isHostGone } from '../../shared/host.ts';
import { repeatKey } from '../decide/decide.ts';
import type { Run, Step } from '../decide/decision.ts';
import { afterWait, type Snapshot, withSeen } from '../snapshot.ts';
import type { Store } from '../state.ts';
import * as build from './build.ts';
import * as merge from './merge.ts';
import * as plan from './plan.ts';
import * as repair from './repair.ts';
import { blocked, done, type Io, type StepContext, type StepResult } from './step.ts';
import * as writes from './writes.ts';

type Steps = {
  [Name in Step['do']]: (context: StepContext, step: Step & { do: Name }) => Promise<StepResult>;
};

/** The compiler holds this to the `Step` type, so a step that has no function does not build. */
const STEPS: Steps = { ...writes, ...plan, ...build, ...merge, ...repair };

/** No issue is to blame for a key that stays refused, so it keeps its status. */
export const KEY_REFUSED = {
  reason: 'key_refused',
  detail: 'Waiting for a key to be replaced. See `pawl status`.',
};

/** Takes one step. What it fails of becomes a result too, unless it was cancelled. */
export async function runStep({ step, view, ifFails }: Run, io: Io): Promise<StepResult> {
  const { issue } = view;
  try {
    const run = STEPS[step.do] as (context: object, step: Step) => Promise<StepResult>;
    return await run({ ...view, io }, step);
  } catch (error) {
    // The work starts over on another host, from the pushed branch.
    if (isHostGone(error))
      return done({ plan: null, job: null, inQueue: { repair: null } }, { rereads: true });
    if (!isFailedStep(error)) throw error;
    if (lacksKey(error))
      return { outcome: 'wait', forMs: issue.policy.waits.retry, progress: KEY_REFUSED, changes: {} };
    const cause = explain(error);
    if (ifFails === 'block') return blocked({ reason: 'error', detail: cause });
    io.warn('Could not go on with the issue', cause);
    if (ifFails === 'wait') return done({}, { seen: { details: { failure: cause } } });
    return done(
      { halt: { span: issue.span, error: cause }, ...(step.do === 'takeOver' && { order: null }) },
      { rereads: true },
    );
  }
}

/** Puts a step's result in the state, and returns the snapshot as it is now. `version` is the inbox's when the step began. */
export function afterStep(
  store: Store,
  snapshot: Snapshot,
  run: Run,
  result: StepResult,
  { version, now }: { version: number; now: number },
): Snapshot {
  const { queueNews: _news, ...precondition } = { ...run.precondition, span: run.view.issue.span };
  const found = result.outcome === 'blocked' && {
    blocked: { blocker: result.blocker, phase: run.view.phase, precondition },
  };
  store.apply({
    type: 'stepped',
    key: result.outcome === 'wait' ? null : repeatKey(run.step),
    changes: { ...result.changes, ...found },
  });
  if (result.outcome !== 'done' || result.rereads) return { ...snapshot, isOutdated: true };
  if (result.seen?.issue) store.apply({ type: 'read', issue: result.seen.issue });
  return result.seen ? withSeen(snapshot, result.seen, now) : afterWait(snapshot, undefined, version, now);
}
