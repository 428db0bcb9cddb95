import { defineQuery, defineSignal } from '@temporalio/workflow';
import type { BrakeMemory, BrakeState, Order, Step, Tally } from './state.ts';

export const BRAKE_WORKFLOW = 'brakeWorkflow';
export const BRAKE_WORKFLOW_ID = 'brake';

/** Every process that runs agents serves this queue, so the brake answers a local run with no `pawl up` too. */
export const BRAKE_QUEUE = 'pawl-brake';

/** The memo that holds the `BrakeState`, for those who cannot count on a worker. */
export const BRAKE_MEMO = 'brake';

/** A workflow that is held, and the name of the signal that lets it go on. */
export interface Waiter {
  workflowId: string;
  signal: string;
  step: Step;
}

export const pauseSignal = defineSignal<[Order]>('pause');
/** A guest's ceiling counts only while there is no other. */
export const ceilingSignal = defineSignal<[{ ceiling: Tally; guest: boolean }]>('ceiling');
/** A data folder's copy, for a Temporal that has lost its own. */
export const remindSignal = defineSignal<[BrakeMemory]>('remind');
export const spentSignal = defineSignal<[Tally]>('spent');
export const waitSignal = defineSignal<[Waiter]>('wait');
export const stateQuery = defineQuery<BrakeState>('state');
