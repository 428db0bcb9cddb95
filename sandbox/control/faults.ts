import { z } from 'zod';

const match = {
  service: z.enum(['linear', 'github']),
  /** An operation as /requests names it, or one of Linear's root fields. Left out, any call matches. */
  operation: z.string().optional(),
  /** An issue's UUID or key, a PR's number, a branch or a SHA. */
  subject: z.union([z.string(), z.number()]).optional(),
  bodyIncludes: z.string().optional(),
  times: z.int().min(1).default(1),
};

const FaultRule = z.discriminatedUnion('kind', [
  z.strictObject({ ...match, kind: z.enum(['lost_reply', 'server_error', 'permanent_error']) }),
  z.strictObject({ ...match, kind: z.literal('rate_limit'), forMs: z.int().min(1) }),
  z.strictObject({ ...match, kind: z.literal('hold'), when: z.enum(['before', 'after']) }),
]);
export type FaultRule = z.input<typeof FaultRule>;
export type FaultState = z.output<typeof FaultRule> & { id: number; hits: number };

/** What becomes of a held call: it goes on, or its connection is cut where it stands. */
export type Release = 'proceed' | 'discard';

export interface Call {
  service: 'linear' | 'github';
  operation: string;
  write: boolean;
  fields?: string[];
  /** Every name for what the call concerns, the main one first. */
  subjects: string[];
  body: Buffer;
}

export class Fault {
  readonly state: FaultState;
  readonly released: Promise<Release>;
  limitedUntil = 0;
  #left: number;
  #release: (how: Release) => void = () => {};

  constructor(state: FaultState) {
    this.state = state;
    this.#left = state.times;
    this.released = new Promise((resolve) => (this.#release = resolve));
  }

  /** Uses the fault up on a call that matches. A rate limit's one use lasts its whole time. */
  takes(call: Call): boolean {
    if (!this.#matches(call)) return false;
    if (Date.now() < this.limitedUntil) return true;
    if (this.#left === 0) return false;
    this.#left--;
    if (this.state.kind === 'rate_limit') this.limitedUntil = Date.now() + this.state.forMs;
    return true;
  }

  end(how: Release): void {
    this.#left = 0;
    this.limitedUntil = 0;
    this.#release(how);
  }

  #matches(call: Call): boolean {
    const { service, operation, subject, bodyIncludes } = this.state;
    return (
      service === call.service &&
      (operation === undefined || [call.operation, ...(call.fields ?? [])].includes(operation)) &&
      (subject === undefined || call.subjects.includes(String(subject))) &&
      (bodyIncludes === undefined || call.body.includes(bodyIncludes))
    );
  }
}

export class Faults {
  readonly all: Fault[] = [];

  add(rule: unknown): FaultState {
    const fault = new Fault({ ...FaultRule.parse(rule), id: this.all.length + 1, hits: 0 });
    this.all.push(fault);
    return fault.state;
  }

  takeFor(call: Call): Fault | undefined {
    return this.all.find((fault) => fault.takes(call));
  }

  clear(how: Release): void {
    for (const fault of this.all) fault.end(how);
  }
}
