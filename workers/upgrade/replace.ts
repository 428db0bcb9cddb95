import {
  type Client,
  ScheduleNotFoundError,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { defaultPayloadConverter, mapToPayloads } from '@temporalio/common';
import proto from '@temporalio/proto';
import { z } from 'zod';
import type { Signer } from '../../activities/secrets/signer.ts';
import { stableUuid } from '../../activities/storage/stable-id.ts';
import { errorCode } from '../../config/text-file.ts';
import { SEARCH } from '../../workflows/issue/report.ts';
import { INSTALLATION_MEMO, RECONCILE_WORKFLOW_ID } from '../../workflows/reconcile/messages.ts';
import { REPLACES_MEMO, VERSION_MEMO, WORKFLOW_VERSION } from '../../workflows/shared/memo.ts';
import { installationMemo } from '../installation.ts';
import { GRPC } from '../temporal/grpc-status.ts';
import { KEY_MEMO, payloadsOf, signedHeaders, valueOf } from '../temporal/signatures.ts';
import { eventsOf, type HistoryEvent } from './history.ts';

const { WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING } =
  proto.temporal.api.enums.v1.WorkflowIdConflictPolicy;

/** `readTo` is the last event of the old run that the new run's input takes into account. */
const replacesSchema = z.object({ runId: z.guid(), readTo: z.number() });

/** The workflow's latest run, or null if that has ended. */
export async function openRun(
  client: Client,
  workflowId: string,
): Promise<WorkflowExecutionDescription | null> {
  const run = await unlessGone(client.workflow.getHandle(workflowId).describe());
  return run?.status.name === 'RUNNING' ? run : null;
}

/**
 * Ends a run and starts its successor in one call, so the workflow never has two runs or none. The request's id comes
 * from the old run, so of two workers that both ask, only the first has an effect.
 */
export async function replaceRun(
  client: Client,
  signer: Signer,
  { workflowId, runId }: WorkflowExecutionDescription,
  events: HistoryEvent[],
  input: unknown[],
): Promise<void> {
  // Temporal forgets that id once the successor continues as new, so the last look is taken as late as it can be.
  const old = await openRun(client, workflowId);
  if (old?.runId !== runId) return;
  const attributes = Object.entries(old.raw.workflowExecutionInfo?.searchAttributes?.indexedFields ?? {});
  const memo = {
    ...old.memo,
    ...(workflowId === RECONCILE_WORKFLOW_ID && installationMemo(signer, installationOf(events))),
    [KEY_MEMO]: signer.id,
    [VERSION_MEMO]: WORKFLOW_VERSION,
    [REPLACES_MEMO]: { runId, readTo: Number(events.at(-1)?.eventId) },
  };
  const { namespace, identity } = client.options;
  const payloads = payloadsOf(input);
  await client.workflowService.startWorkflowExecution({
    namespace,
    identity,
    requestId: stableUuid(`replace:${runId}`),
    workflowId,
    workflowIdConflictPolicy: WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
    workflowType: { name: old.type },
    taskQueue: { name: old.taskQueue },
    input: { payloads },
    header: {
      fields: signedHeaders(signer, { kind: 'start', namespace, workflowId, name: old.type, payloads }),
    },
    // With these, `pawl status` and webhooks find the new run before it has read anything.
    memo: { fields: mapToPayloads(defaultPayloadConverter, memo) },
    searchAttributes: {
      indexedFields: Object.fromEntries(
        attributes.filter(([name]) => Object.values<string>(SEARCH).includes(name)),
      ),
    },
    userMetadata: events[0]?.userMetadata,
  });
}

/** From the run's start, since its memo may have been changed after that. */
function installationOf([start]: HistoryEvent[]): unknown {
  return valueOf(start?.workflowExecutionStartedEventAttributes?.memo?.fields?.[INSTALLATION_MEMO]);
}

export async function endRun(
  client: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
  reason: string,
): Promise<void> {
  await unlessGone(client.workflow.getHandle(workflowId, runId).terminate(reason));
}

/**
 * Gives a successor what its input cannot hold: the signals that reached the old run after its history was read, and
 * a request to cancel. Temporal drops a request that it has had, so this may be done again after a kill. Each signal
 * goes with the signature that it came with, or with none: nothing is signed here.
 */
export async function passOnRest(client: Client, workflowId: string): Promise<void> {
  const run = await openRun(client, workflowId);
  const replaced = replacesSchema.safeParse(run?.memo?.[REPLACES_MEMO]).data;
  if (!run || !replaced) return;
  const { runId } = run;
  const { namespace, identity } = client.options;
  for (const event of (await unlessGone(eventsOf(client.workflow.getHandle(workflowId, replaced.runId)))) ??
    []) {
    const eventId = Number(event.eventId);
    const request = {
      namespace,
      identity,
      workflowExecution: { workflowId, runId },
      requestId: stableUuid(`pass:${replaced.runId}:${eventId}`),
    };
    const signal = eventId > replaced.readTo && event.workflowExecutionSignaledEventAttributes;
    if (signal) {
      const { signalName, input, header } = signal;
      await unlessGone(
        client.workflowService.signalWorkflowExecution({ ...request, signalName, input, header }),
      );
    } else if (event.workflowExecutionCancelRequestedEventAttributes) {
      await unlessGone(client.workflowService.requestCancelWorkflowExecution(request));
    }
  }
}

export async function unlessGone<T>(call: Promise<T>): Promise<T | null> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return null;
    if (errorCode(error) === GRPC.notFound) return null;
    throw error;
  }
}
