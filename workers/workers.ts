import {
  DefaultLogger,
  IllegalStateError,
  type LogEntry,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { messageOf } from '../activities/failures.ts';
import type { Redactor } from '../activities/secrets/redactor.ts';
import type { Config } from '../config/load.ts';
import { BRAKE_QUEUE } from '../workflows/brake/messages.ts';
import type { HostActivities } from '../workflows/shared/host.ts';
import { hostQueue, type Lane } from '../workflows/shared/queues.ts';
import { HEARTBEAT_MS, wrapActivities } from './activity-wrapper.ts';
import type { Logger } from './logger.ts';
import { runSinks } from './run-sinks.ts';
import { connectionOptions } from './temporal/connection.ts';
import { workflowBundlePath } from './temporal/workflow-bundle.ts';

export interface WorkerSetup {
  config: Config;
  temporal: { address: string; namespace: string };
  log: Logger;
  redactor: Redactor;
  /** The queue that workflows run on, and the activities that go with them. */
  main: { queue: string; activities: object; options?: Partial<WorkerOptions> };
  /** The activities that need this host's disk. */
  host: { id: string; activities: object };
}

export interface Workers {
  /** Rejects if a worker dies. */
  running: Promise<void>;
  /** Stops agents and commands, with their work kept. Temporal hands it to the next worker. */
  stop(): Promise<void>;
}

/** A parked workflow is rebuilt from its history when it wakes, so only the busy ones need memory. */
const CACHED_WORKFLOWS = 200;
const QUICK_SLOTS = 64;
const BRAKE_SLOTS = 4;

export async function startWorkers({
  config,
  temporal,
  log,
  redactor,
  main,
  host,
}: WorkerSetup): Promise<Workers> {
  installRuntime(log);
  const connection = await NativeConnection.connect(connectionOptions(temporal, config.env));
  const hostActivities: HostActivities = { whichHost: async () => host.id };
  const common = {
    connection,
    namespace: temporal.namespace,
    interceptors: { activity: [wrapActivities(redactor)] },
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  } satisfies Partial<WorkerOptions>;
  const lane = (name: Lane, slots: number): Promise<Worker> =>
    Worker.create({
      ...common,
      taskQueue: hostQueue(host.id, name),
      activities: { ...host.activities, ...hostActivities },
      maxConcurrentActivityTaskExecutions: slots,
      maxConcurrentActivityTaskPolls: Math.min(slots, 4),
    });

  const workers = await Promise.all([
    Worker.create({
      ...common,
      taskQueue: main.queue,
      workflowBundle: { codePath: workflowBundlePath },
      activities: { ...main.activities, ...hostActivities },
      maxCachedWorkflows: CACHED_WORKFLOWS,
      // After a crash, this is how long a workflow waits for the dead worker that had it cached.
      stickyQueueScheduleToStartTimeout: '1s',
      sinks: runSinks({ config, redactor }),
      ...main.options,
    }),
    Worker.create({
      ...common,
      taskQueue: BRAKE_QUEUE,
      workflowBundle: { codePath: workflowBundlePath },
      maxCachedWorkflows: BRAKE_SLOTS,
      maxConcurrentWorkflowTaskExecutions: BRAKE_SLOTS,
      maxConcurrentWorkflowTaskPolls: BRAKE_SLOTS,
      stickyQueueScheduleToStartTimeout: '1s',
    }),
    lane('quick', QUICK_SLOTS),
    lane('agents', config.agent.concurrency),
    lane('commands', config.limits.commandConcurrency),
  ]);
  const runs = workers.map((worker) => worker.run());
  return {
    running: Promise.all(runs).then(() => {}),
    async stop() {
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled(runs);
      await connection.close();
    },
  };
}

/** A process has one runtime, so workers that start while it lives log where the first ones do. */
function installRuntime(log: Logger): void {
  try {
    Runtime.install({
      logger: new DefaultLogger('INFO', (entry) => forward(log, entry)),
      telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
      // The caller decides when to stop, so that the embedded server outlives its workers.
      shutdownSignals: [],
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

/** The SDK's own notices about its state are noise. What workflows say, and all warnings, are not. */
function forward(log: Logger, { level, message, meta = {} }: LogEntry): void {
  const { sdkComponent, workflowId, activityType, attempt, error, issue, status, reason, cause, source } =
    meta;
  if (level === 'INFO' && sdkComponent !== 'workflow') return;
  // The SDK warns of this for each worker that only runs activities.
  if (message.startsWith('No workflows registered')) return;
  const fields = { issue, status, reason, source, workflowId, activityType, attempt };
  const write = level === 'INFO' ? 'info' : level === 'WARN' ? 'warn' : 'error';
  log[write]({ ...fields, cause: error === undefined ? cause : messageOf(error) }, message);
}
