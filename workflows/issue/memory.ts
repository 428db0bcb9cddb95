import type { Delivery } from './activities.ts';
import type { StatusEntry } from './facts.ts';
import type { IssueRecord } from './record.ts';
import { freshSessionMemory, type SessionMemory } from './session/memory.ts';
import type { KnownStatus } from './status.ts';

/** What a workflow remembers, and hands on when it continues as new. It can go on without any of it. */
export interface IssueMemory {
  /** At least as fresh as the copy in Linear. */
  record: IssueRecord | null;
  trail: StatusEntry[];
  /** From the build to its handoff. */
  delivery: Delivery | null;
  /** An order from `pawl start` or `pawl cancel` that has not been acted on. */
  order: 'start' | 'takeOver' | 'stop' | null;
  /** Someone ran `pawl start`, so the issue is Pawl's even if it skipped the ready status. */
  byHand: boolean;
  /** Nothing is done during this stay in a status: by a person's order, or because not even Blocked could be written. */
  halt: { span: string; error: string | null } | null;
  /** The move that a team's rules hold up, and the work, stay and commit that it was held at. */
  hold: {
    to: KnownStatus;
    place: string;
    /** When it began to wait for machines alone. Null while it waits for a person. */
    since: number | null;
  } | null;
  /** Pieces of work since the issue last moved or the workflow last waited. */
  turnsInPlace: number;
  sessions: SessionMemory;
}

export function freshMemory(): IssueMemory {
  return {
    record: null,
    trail: [],
    delivery: null,
    order: null,
    byHand: false,
    halt: null,
    hold: null,
    turnsInPlace: 0,
    sessions: freshSessionMemory(),
  };
}
