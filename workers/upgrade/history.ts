import type { WorkflowHandle } from '@temporalio/client';
import {
  arrayFromPayloads,
  defaultPayloadConverter,
  mapFromPayloads,
  type Payload,
  tsToDate,
} from '@temporalio/common';
import type { temporal } from '@temporalio/proto';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** What a run's history tells, without the run's code. `call` and `result` are an activity's. */
export type Happening =
  | { is: 'signal'; name: string; args: unknown[]; at: number }
  | { is: 'call'; name: string; args: unknown[] }
  /** History does not keep a local activity's `args`. */
  | { is: 'result'; name: string; args: unknown[]; result: unknown }
  | { is: 'memo'; fields: Record<string, unknown> };

export interface OldRun {
  input: unknown[];
  /** Oldest first. */
  happenings: Happening[];
}

export async function eventsOf(handle: WorkflowHandle): Promise<HistoryEvent[]> {
  return (await handle.fetchHistory()).events ?? [];
}

export function timeOf({ eventTime }: HistoryEvent): number {
  return eventTime ? tsToDate(eventTime).getTime() : 0;
}

export function readRun(events: HistoryEvent[]): OldRun {
  const calls = new Map<number, { name: string; args: unknown[] }>();

  function read(event: HistoryEvent): Happening | null {
    const signal = event.workflowExecutionSignaledEventAttributes;
    if (signal)
      return { is: 'signal', name: signal.signalName ?? '', args: decode(signal.input), at: timeOf(event) };
    const scheduled = event.activityTaskScheduledEventAttributes;
    if (scheduled) {
      const call = { name: scheduled.activityType?.name ?? '', args: decode(scheduled.input) };
      calls.set(Number(event.eventId), call);
      return { is: 'call', ...call };
    }
    const completed = event.activityTaskCompletedEventAttributes;
    const call = completed && calls.get(Number(completed.scheduledEventId));
    if (call) return { is: 'result', ...call, result: decode(completed.result)[0] };

    const marker = event.markerRecordedEventAttributes;
    if (marker?.markerName === 'core_local_activity' && !marker.failure) {
      const [{ activity_type: name }] = decode(marker.details?.['data']) as [{ activity_type: string }];
      return { is: 'result', name, args: [], result: decode(marker.details?.['result'])[0] };
    }
    const fields = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields;
    return fields ? { is: 'memo', fields: mapFromPayloads(defaultPayloadConverter, fields) ?? {} } : null;
  }

  return {
    input: decode(events[0]?.workflowExecutionStartedEventAttributes?.input),
    happenings: events.map(read).filter((happening) => happening !== null),
  };
}

function decode(encoded: { payloads?: Payload[] | null } | null | undefined): unknown[] {
  return arrayFromPayloads(defaultPayloadConverter, encoded?.payloads);
}
