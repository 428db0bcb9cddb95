import type { LossReason, Usage } from '../../workflows/shared/agent-turn.ts';
import type { ProcessIdentity } from '../process/identity.ts';
import type { Happening } from './transcript.ts';
import type { TurnRequest } from './turn-request.ts';

export const MAX_REPLY_BYTES = 1_000_000;

export type Spend = Omit<Usage, 'turns'>;

/** What a provider knows of a thread. Pawl keeps it from one turn to the next. */
export interface ThreadState {
  /** The provider's own id for the thread. Null until it has chosen one. */
  nativeId: string | null;
  /** The model to ask for, for the thread's whole life. Null until the provider has named its default. */
  model: string | null;
  answeredBy: string | null;
  /** Of the whole thread. */
  spend: Spend;
  /** The provider's own id for the latest turn, where it gives one. */
  lastRun?: { turnKey: string; id: string };
}

/** One try at a turn. Planning, building, revising and repairing differ only in prompt, thread and access. */
export interface Turn {
  request: Omit<TurnRequest, 'prompt'>;
  prompt: string;
  thread: ThreadState;
  /** The thread's own folder, for the provider's raw files. No agent can write it. */
  folder: string;
  /** The thread's scratch HOME, which exists. */
  home: string;
  /** The allowlisted environment. A provider adds only its own variables. */
  env: Readonly<Record<string, string>>;
  stallMs: number;
  /** Aborts on cancellation, and at each of the turn's limits. */
  signal: AbortSignal;
}

export interface TurnObserver {
  /** Await it before sending the prompt, so that no agent works unrecorded. */
  started(process: ProcessIdentity): Promise<void>;
  /** Resolves once the change is on disk. */
  learned(change: Partial<ThreadState>): Promise<void>;
  /** Each is a sign of life. The stall limit rests from a tool's call to its result. */
  saw(happening: Happening): void;
  /** Any other sign of life. */
  alive(): void;
  /** Takes chunks as they come, cut anywhere. */
  stderr(chunk: string): void;
}

export type TurnEnd =
  | { outcome: 'replied'; reply: string }
  /** The reason names the fix. The end of the agent's standard error is added to it. */
  | { outcome: 'failed'; reason: string }
  | { outcome: 'over_budget' }
  | { outcome: 'thread_lost'; lossReason: LossReason };

/** Branches, pull requests and validation are absent on purpose: Pawl takes them from git, not from an agent. */
export interface Provider {
  /** It stops itself at the allowance's cost, which it knows better in mid-turn than Pawl does. */
  readonly capsOwnCost?: true;
  /**
   * Settles only once the agent has stopped. Throws the signal's reason after an abort, and `transient`
   * for a fault that may pass.
   */
  run(turn: Turn, observer: TurnObserver): Promise<TurnEnd>;
}

/** A local agent edits the workspace. A remote one works elsewhere and pushes the branch itself. */
export function isRemote(provider: string): boolean {
  return provider === 'cursor';
}

export function replyTooLong(): TurnEnd {
  const reason = `The reply is longer than the limit of ${MAX_REPLY_BYTES} bytes. An agent should leave its work in files, and print its progress on standard error.`;
  return { outcome: 'failed', reason };
}
