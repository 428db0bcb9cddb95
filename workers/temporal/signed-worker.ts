import type { Context } from '@temporalio/activity';
import { ApplicationFailure, defaultPayloadConverter, type Payload, RawValue } from '@temporalio/common';
import type { coresdk } from '@temporalio/proto';
import { type ActivityInterceptors, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Signer } from '../../activities/secrets/signer.ts';
import {
  type Message,
  payloadsOf,
  queryIdOf,
  SCHEDULE_MEMO,
  signedHeaders,
  stampOf,
  subjectOf,
  valueOf,
} from './signatures.ts';

type Start = coresdk.workflow_activation.IInitializeWorkflow;
type Job = coresdk.workflow_activation.IWorkflowActivationJob;
type Command = coresdk.workflow_commands.IWorkflowCommand;

/** How long before a run's start an order to it may have been signed. It allows for retries, and for hosts' clocks. */
const MAX_AGE_MS = 15 * 60_000;
/** No workflow handles this name. */
const UNSIGNED = 'unsigned';
/** In a call's headers, and with the signature in its result's metadata. */
const CALL_ID = 'pawl-call-id';
const RESULT_SIGNATURE = 'pawl-signature';

const NOT_SIGNED = "lacks Pawl's signature, or is a copy of an earlier one";

/**
 * A worker that shows its workflows and activities only what Pawl signed, and signs what they send. A payload codec
 * would not do: it sees neither a message's name nor one with no payload, and what it refuses blocks the workflow for
 * good. The SDK does not promise the two methods that this overrides, so signed-worker.test.ts holds each release to them.
 */
export class SignedWorker extends Worker {
  #signer: Signer | undefined;
  readonly #runs = new Map<string, RunGuard>();

  static async signing(signer: Signer, options: WorkerOptions): Promise<Worker> {
    const activity = [guardActivities(signer), ...(options.interceptors?.activity ?? [])];
    const worker = await this.create({ ...options, interceptors: { ...options.interceptors, activity } });
    (worker as SignedWorker).#signer = signer;
    return worker;
  }

  protected override async handleActivation(
    ...[workflow, task]: Parameters<Worker['handleActivation']>
  ): ReturnType<Worker['handleActivation']> {
    const { runId, jobs, isReplaying } = task.activation;
    const start = jobs.find((job) => job.initializeWorkflow)?.initializeWorkflow;
    if (start && this.#signer)
      this.#runs.set(runId, new RunGuard(this.#signer, this.options.namespace, runId, start));
    const guard = this.#runs.get(runId);
    for (const job of jobs) {
      const refused = guard?.vet(job);
      if (refused && !isReplaying)
        this.logger.warn(`Ignored ${refused} that ${NOT_SIGNED}.`, { workflowId: guard?.workflowId });
    }
    const handled = await super.handleActivation(workflow, task);
    if (handled.output.close) this.#runs.delete(runId);
    return handled;
  }

  protected override async createWorkflow(
    ...args: Parameters<Worker['createWorkflow']>
  ): ReturnType<Worker['createWorkflow']> {
    const { runId } = args[0];
    const guard = this.#runs.get(runId);
    if (!guard?.isSigned) {
      // Unlike a failure, this also ends a run that has a history or a retry policy, and so frees its id.
      const reason = `Its start ${NOT_SIGNED}. If Pawl started it, compare the hosts' clocks.`;
      await this.client?.workflow.getHandle(args[1].workflowId ?? '', runId).terminate(reason);
      throw new Error(`Ended the workflow "${args[1].workflowId}". ${reason}`);
    }
    const created = await super.createWorkflow(...args);
    const activate = created.workflow.activate.bind(created.workflow);
    created.workflow.activate = async (activation) => {
      const completion = await activate(activation);
      for (const command of completion.successful?.commands ?? []) guard.sign(command);
      return completion;
    };
    return created;
  }
}

/** One run's checks. Each depends on the key and the history alone, so a replay comes to the same verdicts. */
class RunGuard {
  readonly workflowId: string;
  readonly isSigned: boolean;
  readonly #signer: Signer;
  readonly #to: Pick<Message, 'namespace' | 'workflowId'>;
  readonly #runId: string;
  /** Part of each call's id. A reset keeps the results so far and then changes it, so none can be given again. */
  #seed: string;
  readonly #oldest: number;
  readonly #heard = new Set<string>();
  /** The names and ids of activities by sequence number, and of queries by the worker's id for them. */
  readonly #calls = new Map<number, Pick<Message, 'name' | 'context'>>();
  readonly #queries = new Map<string, Pick<Message, 'name' | 'context'>>();

  constructor(signer: Signer, namespace: string, runId: string, start: Start) {
    this.workflowId = start.workflowId ?? '';
    this.#signer = signer;
    this.#to = { namespace, workflowId: this.workflowId };
    this.#runId = runId;
    this.#seed = String(start.randomnessSeed);
    this.#oldest = Number(start.startTime?.seconds) * 1000 - MAX_AGE_MS;
    this.isSigned = this.#isSignedStart(start);
  }

  /** Takes the effect out of a job that Pawl did not sign, and then says what it was. */
  vet(job: Job): string | null {
    const { initializeWorkflow: start, signalWorkflow: signal, doUpdate: update, queryWorkflow: query } = job;
    if (start && !this.isSigned) {
      // The SDK opens payloads before it makes the workflow, and may fail on them.
      const { workflowId, workflowType } = start;
      job.initializeWorkflow = { workflowId, workflowType };
    }
    if (signal) {
      const message = { ...this.#to, name: signal.signalName ?? '', payloads: signal.input };
      const stamp = stampOf(this.#signer, { kind: 'signal', ...message }, signal.headers);
      const counts = stamp !== null && stamp.at >= this.#oldest && !this.#heard.has(stamp.id);
      // Renamed and not dropped, so that the workflow still sees its history grow, and can continue as new.
      Object.assign(signal, { headers: {} }, counts ? {} : { signalName: UNSIGNED, input: [] });
      if (!counts) return 'a signal';
      this.#heard.add(stamp.id);
    }
    if (update) {
      const message = { ...this.#to, name: update.name ?? '', payloads: update.input };
      const stamp = stampOf(this.#signer, { kind: 'update', ...message }, update.headers);
      if (stamp !== null && stamp.at >= this.#oldest) return null;
      Object.assign(update, { name: UNSIGNED, input: [], headers: {} });
      return 'an update';
    }
    if (job.updateRandomSeed) this.#seed = String(job.updateRandomSeed.randomnessSeed);
    const context = queryIdOf(query?.headers);
    if (query && context) this.#queries.set(query.queryId ?? '', { name: query.queryType ?? '', context });
    return job.resolveActivity ? this.#vetResult(job.resolveActivity) : null;
  }

  sign(command: Command): void {
    const { signalExternalWorkflowExecution: signal, continueAsNewWorkflowExecution: renewal } = command;
    const call = command.scheduleActivity ?? command.scheduleLocalActivity;
    if (call) {
      const [seq, name] = [call.seq ?? 0, call.activityType ?? ''];
      const id = `${this.#seed}/${seq}`;
      const context = `${this.#runId}/${call.activityId}/${id}`;
      const message = { kind: 'call', ...this.#to, name, context, payloads: call.arguments } as const;
      call.headers = {
        ...signedHeaders(this.#signer, message),
        [CALL_ID]: defaultPayloadConverter.toPayload(id),
      };
      this.#calls.set(seq, { name, context: id });
    }
    if (signal) {
      const to = { ...this.#to, workflowId: signal.workflowExecution?.workflowId ?? '' };
      const message = { ...to, name: signal.signalName ?? '', payloads: signal.args };
      signal.headers = signedHeaders(this.#signer, { kind: 'signal', ...message });
    }
    if (renewal) {
      const message = { ...this.#to, name: renewal.workflowType ?? '', payloads: renewal.arguments };
      renewal.headers = signedHeaders(this.#signer, { kind: 'renewal', ...message, context: this.#runId });
    }
    if (command.respondToQuery) this.#signAnswer(command.respondToQuery);
  }

  #isSignedStart(start: Start): boolean {
    const message = { ...this.#to, name: start.workflowType ?? '', payloads: start.arguments };
    const context = start.continuedFromExecutionRunId;
    if (context)
      return stampOf(this.#signer, { kind: 'renewal', ...message, context }, start.headers) !== null;
    const stamp = stampOf(this.#signer, { kind: 'start', ...message }, start.headers);
    if (stamp !== null) return stamp.at >= this.#oldest;
    // A schedule adds the time to its workflows' ids.
    const workflowId = /^(.+)-\d{4}-\d\d-\d\dT[\d:]+Z$/.exec(this.workflowId)?.[1] ?? '';
    const signature = valueOf(start.memo?.fields?.[SCHEDULE_MEMO]);
    return this.#signer.verify(signature, subjectOf({ kind: 'schedule', ...message, workflowId }));
  }

  /** An activity whose result is not its own has failed, as far as the workflow can tell. */
  #vetResult(resolved: coresdk.workflow_activation.IResolveActivity): string | null {
    const seq = resolved.seq ?? 0;
    const { name, context } = this.#calls.get(seq) ?? { name: '' };
    this.#calls.delete(seq);
    if (!resolved.result?.completed) return null;
    const payload = resolved.result.completed.result ?? {};
    const message = { ...this.#to, name, context, payloads: [payload] };
    const signature = Buffer.from(payload.metadata?.[RESULT_SIGNATURE] ?? []).toString();
    if (this.#signer.verify(signature, subjectOf({ kind: 'result', ...message }))) return null;
    const cause = {
      message: `Temporal gave a result for \`${name}\` that ${NOT_SIGNED}.`,
      applicationFailureInfo: { nonRetryable: true },
    };
    const activityFailureInfo = { activityType: { name } };
    resolved.result = {
      failed: { failure: { message: 'Activity task failed', activityFailureInfo, cause } },
    };
    return "an activity's result";
  }

  #signAnswer({ queryId, succeeded }: coresdk.workflow_commands.IQueryResult): void {
    const query = this.#queries.get(queryId ?? '');
    this.#queries.delete(queryId ?? '');
    if (!query || !succeeded) return;
    const answer = valueOf(succeeded.response);
    const message = { kind: 'answer', ...this.#to, ...query, payloads: payloadsOf([answer]) } as const;
    const signature = this.#signer.sign(subjectOf(message));
    succeeded.response = defaultPayloadConverter.toPayload({ answer, signature });
  }
}

/** Whoever can reach Temporal can play a workflow, and ask for any activity. */
function guardActivities(signer: Signer): (context: Context) => ActivityInterceptors {
  return ({ info }) => ({
    inbound: {
      async execute(input, next) {
        const { workflowId = '', runId } = info.workflowExecution ?? {};
        const id = String(valueOf(input.headers[CALL_ID]));
        const of = { namespace: info.namespace, workflowId, name: info.activityType };
        const call = {
          ...of,
          context: `${runId}/${info.activityId}/${id}`,
          payloads: payloadsOf(input.args),
        };
        if (stampOf(signer, { kind: 'call', ...call }, input.headers) === null)
          throw ApplicationFailure.nonRetryable(`This call of \`${of.name}\` ${NOT_SIGNED}.`);

        const result: Payload = defaultPayloadConverter.toPayload(await next(input));
        const signature = signer.sign(subjectOf({ kind: 'result', ...of, context: id, payloads: [result] }));
        const metadata = { ...result.metadata, [RESULT_SIGNATURE]: Buffer.from(signature) };
        return RawValue.fromPayload({ ...result, metadata });
      },
    },
  });
}
