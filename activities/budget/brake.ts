import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { ApplicationFailure, type SignalDefinition } from '@temporalio/common';
import {
  BRAKE_QUEUE,
  BRAKE_WORKFLOW,
  BRAKE_WORKFLOW_ID,
  ceilingSignal,
  spentSignal,
  stateQuery,
} from '../../workflows/brake/messages.ts';
import {
  asOf,
  type BrakeState,
  describeRestraint,
  type Restraint,
  restraintOn,
  type Step,
  type Tally,
} from '../../workflows/brake/state.ts';
import { FAILURE } from '../../workflows/shared/failures.ts';

const PATIENCE_MS = 30_000;

/** The installation's pause and daily ceiling, as an activity meets them. */
export interface Brake {
  read(): Promise<BrakeState>;
  /** Throws `braked` unless the step may start now. */
  admit(step: Step): Promise<BrakeState>;
  report(spent: Tally): Promise<void>;
}

/** A `guest` is a local run on a cluster, whose own config must not lift the cluster's ceiling. */
export async function joinBrake(client: Client, terms: { ceiling: Tally; guest: boolean }): Promise<Brake> {
  const join = (): Promise<void> => signalBrake(client, ceilingSignal, terms);
  const ask = (): Promise<BrakeState> =>
    client.withDeadline(Date.now() + PATIENCE_MS, () =>
      client.workflow.getHandle(BRAKE_WORKFLOW_ID).query(stateQuery),
    );

  async function read(): Promise<BrakeState> {
    const state = await ask().catch((error: unknown) => {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    });
    if (state?.ceiling) return asOf(state, Date.now());
    // Someone ended the workflow, and the new one has not been told the ceiling.
    await join();
    return asOf(await ask(), Date.now());
  }

  await join();
  return {
    read,
    async admit(step) {
      const state = await read();
      const restraint = restraintOn(step, state);
      if (restraint !== null) throw braked(restraint);
      return state;
    },
    report: (spent) => signalBrake(client, spentSignal, spent),
  };
}

/** It is not retried: the activity gives up its slot, and its workflow waits for the brake's word. */
export function braked(restraint: Restraint): ApplicationFailure {
  return ApplicationFailure.create({
    message: describeRestraint(restraint),
    type: FAILURE.braked,
    nonRetryable: true,
    details: [restraint],
    category: 'BENIGN',
  });
}

export function isBraked(error: unknown): boolean {
  return error instanceof ApplicationFailure && error.type === FAILURE.braked;
}

export async function signalBrake<T>(client: Client, signal: SignalDefinition<[T]>, value: T): Promise<void> {
  await client.withDeadline(Date.now() + PATIENCE_MS, () =>
    client.workflow.signalWithStart(BRAKE_WORKFLOW, {
      workflowId: BRAKE_WORKFLOW_ID,
      taskQueue: BRAKE_QUEUE,
      staticSummary: 'The pause and the daily ceiling',
      signal,
      signalArgs: [value],
    }),
  );
}
