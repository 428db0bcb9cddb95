import { createHash } from 'node:crypto';
import type { Answer, Reply } from '../http.ts';
import type { Call, Fault, Faults, FaultState } from './faults.ts';

export interface LoggedRequest {
  service: Call['service'];
  operation: string;
  write: boolean;
  at: string;
  subject?: string;
  subjects: string[];
  fields?: string[];
  /** Of a write's body, which tells a repeat from a new write. */
  digest?: string;
  /** Missing while the call is held, and when no reply was sent. */
  status?: number;
  fault?: FaultState['kind'];
}

/** How one service words each kind of failure. */
export interface Refusals {
  rateLimit(until: number): Reply;
  serverError(): Reply;
  permanentError(): Reply;
}

/** Every call of Pawl's passes here, to be logged and to meet its faults. The person's calls do not. */
export class Gate {
  readonly requests: LoggedRequest[] = [];
  readonly #faults: Faults;

  constructor(faults: Faults) {
    this.#faults = faults;
  }

  async pass(call: Call, refusals: Refusals, perform: () => Promise<Reply>): Promise<Answer> {
    const { service, operation, write, fields, subjects } = call;
    const fault = this.#faults.takeFor(call);
    const logged: LoggedRequest = {
      service,
      operation,
      write,
      at: new Date().toISOString(),
      subject: subjects[0],
      subjects,
      fields,
      digest: write ? createHash('sha256').update(call.body).digest('hex').slice(0, 16) : undefined,
      fault: fault?.state.kind,
    };
    this.requests.push(logged);
    const answer = fault ? await misbehave(fault, refusals, perform) : await perform();
    if (answer !== 'hang up') logged.status = answer.status;
    return answer;
  }
}

async function misbehave(fault: Fault, refusals: Refusals, perform: () => Promise<Reply>): Promise<Answer> {
  const { state } = fault;
  const landsFirst = state.kind === 'lost_reply' || (state.kind === 'hold' && state.when === 'after');
  const reply = landsFirst ? await perform() : undefined;
  // Counted only now, so that whoever waits for the hit finds the write in place.
  state.hits++;
  switch (state.kind) {
    case 'lost_reply':
      return 'hang up';
    case 'rate_limit':
      return refusals.rateLimit(fault.limitedUntil);
    case 'server_error':
      return refusals.serverError();
    case 'permanent_error':
      return refusals.permanentError();
    case 'hold':
      return (await fault.released) === 'discard' ? 'hang up' : (reply ?? perform());
  }
}
