import type { Amounts } from '../shared/ledger.ts';
import type { Waits } from '../shared/waits.ts';
import type { IssueRecord } from './record.ts';
import type { Rule } from './rules.ts';
import type { Status } from './status.ts';

export interface Actor {
  id: string | null;
  name: string;
  email?: string;
  /** An app, a bot or an integration. */
  app: boolean;
}

/** An issue entered a status. Times here are Linear's, in ISO form, so they order as text. */
export interface StatusEntry {
  status: Status;
  at: string;
  actor?: Actor;
  /** Who asked for the move in an agent session. They count as its maker, though Linear names Pawl. */
  askedBy?: Actor;
}

export interface IssuePolicy {
  installation: string;
  branchPrefix: string;
  planApproval: boolean;
  engineeringReview: boolean;
  fixAttempts: number;
  repairAttempts: number;
  agentReview: boolean;
  reviewRounds: number;
  budget: Amounts;
  /** In lower case. */
  reposWithSetup: string[];
  rules: Rule[];
  waits: Waits & {
    checks: number;
    checksPoll: number;
    checksGrace: number;
    feedback: number;
    mergeTurn: number;
    preview: number;
  };
}

export type RepoChoice =
  { name: string } | { name: null; problem: 'not_configured' | 'ambiguous'; asked: string[] };

export interface IssueFacts {
  id: string;
  key: string;
  title: string;
  url: string;
  /** Linear's: 1 is urgent, 4 is low and 0 is none. */
  priority: number;
  updatedAt: string;
  status: Status;
  statusName: string;
  /** Names this stay in the status: it differs after a move away and back. */
  span: string;
  /** Completed, canceled, a duplicate or archived. */
  closed: boolean;
  /** In a configured team, and within the labels and projects that config limits Pawl to. */
  inScope: boolean;
  labels: string[];
  requiresPlan: boolean;
  /** It has a `Product foundation` section, is yet to be built, and its repo's product is uninitialized. */
  isFoundation: boolean;
  /** The comment that holds the plan, unless someone deleted it. */
  planCommentId: string | null;
  openBlockers: string[];
  repo: RepoChoice;
  /** The latest entries that Linear still knows of, oldest first. */
  trail: StatusEntry[];
  /** The last move into each status that Linear's history tells of, with who made it. */
  movers: StatusEntry[];
  /** Pull requests that are attached to the issue in Linear. */
  linkedPullRequests: string[];
  record: IssueRecord | 'unreadable' | null;
  policy: IssuePolicy;
}

/** Orders Linear's priorities: 1 goes first, and none last. */
export function rankOf(priority: number): number {
  return priority === 0 ? 5 : priority;
}

export interface PullRequestFacts {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  head: string;
  commits: number;
  mergeCommit: string | null;
  mergedBy: string | null;
  /** `unknown` while GitHub is still working it out. `protected`: a rule on the base branch is not met. */
  mergeability: 'ready' | 'unknown' | 'conflict' | 'draft' | 'protected' | 'retargeted';
}

/** `none`: the repo has no `previewProvider`, so nobody looked. */
export type Deployment = { url: string } | 'missing' | 'none';

/** Check runs and commit statuses together. The lists hold names. */
export interface ChecksFacts {
  total: number;
  pending: string[];
  failed: string[];
  /** The ids of the failed runs, which differ for each run of one check. */
  failedIds: string[];
}
