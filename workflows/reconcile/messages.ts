import { defineSignal, defineUpdate } from '@temporalio/workflow';
import type { HeldIssue } from './activities.ts';

export const RECONCILE_WORKFLOW = 'reconcileWorkflow';
export const RECONCILE_WORKFLOW_ID = 'reconcile';

/** The memo that holds the installation's id, so that every host on one Temporal agrees on it. */
export const INSTALLATION_MEMO = 'installation';

/** Asks for a pass now. */
export const nudgeSignal = defineSignal('nudge');

/** Asks for a pass, and answers once a pass has covered each of these teams; with null if none has within 30 s. */
export const coverUpdate = defineUpdate<HeldIssue[] | null, [teams: string[]]>('cover');
