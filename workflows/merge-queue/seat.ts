import {
  CancellationScope,
  condition,
  getExternalWorkflowHandle,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { mergeActivities } from './activities.ts';
import {
  type LandingRequest,
  type LandingResult,
  landSignal,
  leaveSignal,
  type Place,
  type QueueName,
  queueNewsSignal,
  queueWorkflowId,
} from './messages.ts';

export type Applicant = Omit<Place, 'ticket' | 'runId'>;

/** The queue repeats itself to the holder at every `checksPoll`. This many silent rounds mean that it may be gone. */
const SILENT_ROUNDS = 10;
/** The queue's last reads and the merge are given this long, however short `checksPoll` is. */
const LANDING_MS = 60_000;

/** An issue's side of one stay in a merge queue. */
export class Seat {
  state: 'waiting' | 'holding' | 'expired' = 'waiting';
  readonly #queue: QueueName;
  readonly #ticket = uuid4();
  #hasAsked = false;
  /** The answer to the last request to merge. */
  #result: LandingResult | null = null;

  constructor(queue: QueueName) {
    this.#queue = queue;
    setHandler(queueNewsSignal, (news) => {
      if (news.ticket !== this.#ticket) return;
      if (news.about === 'landing') this.#result = news.result;
      else this.state = news.about === 'turn' ? 'holding' : 'expired';
    });
  }

  /** Waits a while for the turn. Each call asks anew, which also brings back a queue that was terminated. */
  async queueUp(applicant: Applicant, isCalled: () => boolean): Promise<void> {
    const place = { ...applicant, ticket: this.#ticket, runId: workflowInfo().runId };
    await mergeActivities(place.waits, 'Join the merge queue').joinMergeQueue({ queue: this.#queue, place });
    await condition(() => this.state !== 'waiting' || isCalled(), SILENT_ROUNDS * place.waits.checksPoll);
  }

  /** Null if the queue does not answer. It may still have merged. */
  async land(request: Omit<LandingRequest, 'ticket'>, checksPoll: number): Promise<LandingResult | null> {
    this.#hasAsked = true;
    this.#result = null;
    try {
      await this.#handle().signal(landSignal, { ...request, ticket: this.#ticket });
    } catch (error) {
      if (CancellationScope.current().consideredCancelled) throw error;
      return null;
    }
    await condition(() => this.#result !== null, Math.max(SILENT_ROUNDS * checksPoll, LANDING_MS));
    return this.#result;
  }

  /** For a stay that was broken off. A merge that is under way cannot be, so its answer is awaited. */
  async hasMerged(): Promise<boolean> {
    if (this.#hasAsked)
      await CancellationScope.nonCancellable(() => condition(() => this.#result !== null, LANDING_MS));
    return this.#result?.outcome === 'merged';
  }

  async leave(): Promise<void> {
    // A queue that has ended has nothing to forget.
    await CancellationScope.nonCancellable(() =>
      this.#handle().signal(leaveSignal, { ticket: this.#ticket }),
    ).catch(() => {});
  }

  #handle(): ReturnType<typeof getExternalWorkflowHandle> {
    return getExternalWorkflowHandle(queueWorkflowId(this.#queue));
  }
}
