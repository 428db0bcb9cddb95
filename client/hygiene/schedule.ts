import { ScheduleAlreadyRunning, ScheduleNotFoundError, type ScheduleOptions } from '@temporalio/client';
import ms from 'ms';
import { hostId } from '../../activities/host.ts';
import { findSigner } from '../../activities/secrets/signer.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { readNote, refuseOtherKey } from '../../workers/temporal/notes.ts';
import { scheduleMemo } from '../../workers/temporal/signatures.ts';
import type { SweepOrder } from '../../workflows/hygiene/activities.ts';
import { VERSION_MEMO, WORKFLOW_VERSION } from '../../workflows/shared/memo.ts';
import { SHARED_QUEUE } from '../../workflows/shared/queues.ts';
import { print, printJson } from '../output.ts';
import { runIdFor } from '../runs/run-id.ts';
import { runInput } from '../runs/run-input.ts';
import { withTemporal } from '../temporal.ts';

const [SHORTEST, LONGEST] = [ms('1s'), ms('1y')];

/** A folder has one schedule, so asking again changes it. The first sweep starts at once. */
export async function schedule(
  config: Config,
  root: string,
  order: SweepOrder,
  every: string,
  json: boolean,
): Promise<void> {
  const interval = intervalOf(every);
  const scheduleId = scheduleIdOf(root);
  await withTemporal(config, async ({ client }) => {
    const signer = await findSigner(config);
    refuseOtherKey(await readNote(client, 'signing-key'), signer);
    const input = runInput(config, scheduleId, root, await hostId(config.dataDir));
    const start = { workflowType: 'hygieneSweepWorkflow', workflowId: scheduleId, args: [input, order] };
    const wanted = {
      spec: { intervals: [{ every: interval }] },
      policies: { overlap: 'SKIP' },
      action: {
        type: 'startWorkflow',
        ...start,
        taskQueue: SHARED_QUEUE,
        memo: { [VERSION_MEMO]: WORKFLOW_VERSION, ...scheduleMemo(signer, client.options.namespace, start) },
      },
    } satisfies Partial<ScheduleOptions>;
    try {
      await client.schedule.create({ scheduleId, ...wanted, state: { triggerImmediately: true } });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await client.schedule.getHandle(scheduleId).update(({ state }) => ({ ...wanted, state }));
    }
  });
  if (json) return printJson({ schedule: scheduleId, every_ms: interval });
  print(`\`pawl up\` sweeps ${root} every ${every}. See \`pawl status ${scheduleId}\`; --every off ends it.`);
}

/** The folder need not exist any more. */
export async function unschedule(config: Config, path: string, json: boolean): Promise<void> {
  const scheduleId = scheduleIdOf(path);
  const removed = await withTemporal(config, async ({ client }) => {
    try {
      await client.schedule.getHandle(scheduleId).delete();
      return true;
    } catch (error) {
      if (error instanceof ScheduleNotFoundError) return false;
      throw error;
    }
  });
  if (json) printJson({ schedule: scheduleId, removed });
  else print(removed ? `${path} is no longer swept on a schedule.` : `${path} has no schedule.`);
}

function scheduleIdOf(folder: string): string {
  return runIdFor('hygiene', folder, 'schedule');
}

/** Temporal keeps the time, so this may be longer than a duration in config. */
function intervalOf(text: string): number {
  const interval = /^[\d.]+ *[a-z]+$/i.test(text) ? ms(text as ms.StringValue) : Number.NaN;
  if (interval >= SHORTEST && interval <= LONGEST) return Math.round(interval);
  throw new InputError(
    `--every ${text} must be a duration with a unit, from 1s to 1y, such as 7d; or \`off\`.`,
  );
}
