import { NO_REPAIRS, type RepairRecord } from '../merge-queue/repair.ts';
import type { Usage } from '../shared/agent-turn.ts';
import { emptyLedger, type Ledger, usageOf } from '../shared/ledger.ts';
import type { CheckHistory, Handled, Revision } from './feedback.ts';
import { type Builder, NO_BUILDER } from './lineage.ts';
import type { Status } from './status.ts';

export interface Handoff {
  sha: string;
  commentId: string;
  /** When Linear stored the comment. Only a move after this can approve the commit. */
  at: string;
  /** The latest commits that Pawl's own repairs made of it, and when by Temporal's clock. An approval covers them too. */
  repairs?: RepairCommit[];
}

export interface RepairCommit {
  sha: string;
  at: number;
  /** It holds a cloud Builder's repair that has yet to pass `validate`, so green checks alone do not let it land. */
  owesValidation?: boolean;
}

export interface Approval {
  sha: string;
  /** When the issue entered Ready to Merge. */
  at: string;
  by: string | null;
}

/** All that a new workflow needs in order to go on. It is stored with the issue, in Linear. */
export interface IssueRecord {
  version: 1;
  owner: string;
  /** Rises each time a person sends the issue back in, so that new work gets new keys. */
  attempt: number;
  /** Where Pawl last put the issue, or took it up. Any other status is a person's doing. */
  status: Status;
  host: string | null;
  repo: string | null;
  branch: string | null;
  /** The head of a pull request that was closed, which the next branch starts from. */
  keptCommit: string | null;
  plan: { commentId: string; attempt: number } | null;
  pullRequest: { number: number; url: string } | null;
  /** The last commit that passed `validate`, and when by Temporal's clock. */
  validated: { sha: string; at: number } | null;
  /** The latest few, oldest first. */
  handoffs: Handoff[];
  approval: Approval | null;
  /** When it arrived in the merge queue, by Temporal's clock. */
  mergingSince: number | null;
  /** In this attempt: turns in the merge queue that ran past their deadline, and requests that it never answered. */
  queue: { overruns: number; silences: number };
  repair: RepairRecord;
  /** A person approved its plan as the product's foundation, so its pull request sets the marker. */
  foundation: boolean;
  builder: Builder;
  /** How often the build, or the revision under way, went back to the Builder for a fault. */
  fixes: number;
  /** The same, for an agent's review. */
  reviewRounds: number;
  /** How many have begun. */
  revisions: number;
  /** The one under way. */
  revision: Revision | null;
  handled: Handled;
  checks: CheckHistory | null;
  ledger: Ledger;
  /** Why the issue is in Blocked, if Pawl put it there. */
  blockedBy: string | null;
  /** The stay in a status during which `pawl cancel`, or a stop in a session, stopped the work. */
  stoppedIn: string | null;
  /** The agent session in which progress shows, and the last thing that was asked there. */
  session: { id: string; askId: string } | null;
  /** Pawl's latest moves, oldest first. The move log beside the record has them all, with their evidence. */
  moves: { to: Status; attempt: number }[];
}

export const KEPT_HANDOFFS = 5;
export const KEPT_MOVES = 5;

export function newRecord(owner: string, status: Status): IssueRecord {
  return {
    version: 1,
    owner,
    attempt: 1,
    status,
    host: null,
    repo: null,
    branch: null,
    keptCommit: null,
    plan: null,
    pullRequest: null,
    validated: null,
    handoffs: [],
    approval: null,
    mergingSince: null,
    queue: { overruns: 0, silences: 0 },
    repair: NO_REPAIRS,
    foundation: false,
    builder: NO_BUILDER,
    fixes: 0,
    reviewRounds: 0,
    revisions: 0,
    revision: null,
    handled: { before: null, builtAt: null, ids: [] },
    checks: null,
    ledger: emptyLedger(),
    blockedBy: null,
    stoppedIn: null,
    session: null,
    moves: [],
  };
}

export function spendOf(record: IssueRecord): Usage {
  return usageOf(record.ledger);
}

/** Undefined unless Pawl's own repair of the last handoff made this commit. */
export function repairAt({ handoffs }: IssueRecord, commit: string): RepairCommit | undefined {
  return handoffs.at(-1)?.repairs?.find(({ sha }) => sha === commit);
}
