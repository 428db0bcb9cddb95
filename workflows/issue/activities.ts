import type { Fields } from '../lifecycle/predicate.ts';
import type { RepairFlaw, RepairJob } from '../merge-queue/repair.ts';
import type { Usage } from '../shared/agent-turn.ts';
import type { Ledger, MeteredResult } from '../shared/ledger.ts';
import type { Weakening } from '../shared/guard.ts';
import type { CommandsResult } from '../shared/validation.ts';
import type { Changes, PushResult } from '../shared/workspace.ts';
import type { Refusal } from './approval.ts';
import type { Blocker, Fault, Finding } from './blocker.ts';
import type { GITHUB_FIELDS } from './evidence.ts';
import type { ChecksFacts, Deployment, IssueFacts, PullRequestFacts } from './facts.ts';
import type { Shortfall } from './gate.ts';
import type { Feedback, Handled, ReviewState, Revision } from './feedback.ts';
import type { Builder } from './lineage.ts';
import type { IssueRecord } from './record.ts';
import type { KnownStatus, Status } from './status.ts';

export type IssueRef = Pick<IssueFacts, 'id' | 'key' | 'title' | 'url'>;

/** Where an issue's work is done. */
export interface Site {
  issue: IssueRef;
  repo: string;
  branch: string;
}

/** What git says of a commit. */
export interface Inspection {
  changes: Changes;
  weakenings: Weakening[];
  /** CI files that a push would change, where config does not allow that. */
  ciFiles: string[];
}

export interface AgentReview {
  model: string | null;
  findings: Finding[];
}

/** A validated commit, ready to be handed over. */
export interface Delivery {
  /** The Builder's account. Null for a commit that a person pushed after a handoff. */
  summary: string | null;
  /** The turn that gave it. */
  turnKey: string | null;
  changes: Changes;
  weakenings: Weakening[];
  validation: CommandsResult;
  review: AgentReview | null;
  /** The commit that the summary and the review are about, if someone pushed before it was handed over. */
  builtCommit?: string;
  preview?: Deployment;
}

/** What a comment says. The words are the activities' business. */
export type Notice =
  | { kind: 'plan_required' }
  | { kind: 'handoff'; delivery: Delivery; record: IssueRecord; again: boolean }
  | { kind: 'sent_back'; refusal: Refusal; to: KnownStatus }
  | { kind: 'blocked'; blocker: Blocker; record: IssueRecord }
  | { kind: 'held'; to: KnownStatus; shortfall: Shortfall }
  | { kind: 'base_red'; checks: string[] }
  | { kind: 'stopped' };

export interface Comment {
  id: string;
  at: string;
}

export interface MoveRequest {
  issueId: string;
  /** The move is made only if the issue is still in this status, and has not left it since. */
  from: { status: Status; span: string };
  to: KnownStatus;
  record: IssueRecord;
  /** What the move stands on, for the move log. */
  evidence: Fields;
}

export interface TurnOrder {
  site: Site;
  key: string;
  thread: string;
  resume: boolean;
  labels: string[];
  planCommentId: string | null;
  pullRequest: IssueRecord['pullRequest'];
  ledger: Ledger;
  /** The stay in a status that the turn belongs to. */
  span: string;
  /** The agent session that shows its progress. */
  sessionId: string | null;
}

export interface IssueTurn extends MeteredResult {
  /** The prompt held every Linear comment from before this time. Null if that is not known. */
  briefedAt: string | null;
}

export type BuilderTask =
  | { kind: 'build' }
  | { kind: 'revise'; feedback: string[]; checks: string[] }
  | { kind: 'repair'; job: RepairJob; flaws: RepairFlaw[] };

export interface Briefing {
  /** What was wrong with the last turn's work. */
  fault: Fault | null;
  /** The branch holds work from before. */
  hasWork: boolean;
}

export type BuilderOrder = TurnOrder & Briefing & { task: BuilderTask; builder: Builder };

/** Calls to Linear and GitHub, which any worker can make. */
export interface ServiceActivities {
  /** Null when the issue is gone. */
  readIssue(request: { issueId: string; planCommentId: string | null }): Promise<IssueFacts | null>;
  /** `moved` is false when a person's move came first. */
  ensureMove(request: MoveRequest): Promise<{ moved: boolean; issue: IssueFacts | null }>;
  ensureRecord(request: { issueId: string; record: IssueRecord; takeOver: boolean }): Promise<void>;
  ensureComment(request: { issue: IssueRef; key: string; notice: Notice }): Promise<Comment>;
  findForeignPullRequest(request: {
    key: string;
    repo: string | null;
    linked: string[];
  }): Promise<string | null>;
  readPullRequest(request: { repo: string; number: number }): Promise<PullRequestFacts>;
  ensurePullRequest(request: { site: Site; delivery: Delivery }): Promise<PullRequestFacts>;
  readChecks(request: { repo: string; sha: string }): Promise<ChecksFacts>;
  readGitHubEvidence(request: {
    repo: string;
    number: number;
    sha: string;
    /** The commits whose reviews count for it. */
    reviewed: string[];
    fields: (typeof GITHUB_FIELDS)[number][];
  }): Promise<Fields>;
  readBaseChecks(request: { repo: string }): Promise<ChecksFacts>;
  /** Returns those of these red checks that could be run again. */
  ensureRerun(request: { repo: string; sha: string; ids: string[] }): Promise<string[]>;
  readReviewState(request: {
    repo: string;
    number: number;
    sha: string;
    handled: Handled;
  }): Promise<ReviewState>;
  readFeedback(request: {
    issueId: string;
    repo: string;
    number: number;
    handled: Handled;
  }): Promise<Feedback>;
}

/** Work on the host that has the issue's workspace. */
export interface WorkspaceActivities {
  /** Commits what an earlier turn left, and takes in people's pushes and, if asked, the fresh base. */
  prepareWorkspace(request: {
    site: Site;
    startFrom: string | null;
    takeBase: boolean;
  }): Promise<{ changes: Changes } | { conflicts: string[] }>;
  runPlanner(order: TurnOrder & { lacking: string[] }): Promise<MeteredResult & { lacking: string[] }>;
  /** Runs on the host because the plan is the whole reply, which only the host's journal has. */
  ensurePlanComment(request: {
    issue: IssueRef;
    key: string;
    turnKey: string;
    model: string | null;
    usage: Usage;
    replaces: boolean;
    awaitsApproval: boolean;
  }): Promise<Comment>;
  runBuilder(order: BuilderOrder): Promise<IssueTurn>;
  ensureRevisionSummary(request: {
    site: Site;
    key: string;
    delivery: Delivery;
    revision: Revision;
    record: IssueRecord;
  }): Promise<Comment>;
  /** `findings` is null when the reply does not fit its schema. */
  runReviewer(
    order: TurnOrder & { base: string; head: string },
  ): Promise<MeteredResult & { findings: Finding[] | null }>;
  /** The host's copy, which also has the turns that gave no result. */
  readLedger(): Promise<Ledger>;
  commitWork(request: { site: Site; foundation: boolean }): Promise<Inspection>;
  runSetup(request: { site: Site; key: string }): Promise<CommandsResult>;
  runValidation(request: { site: Site; key: string }): Promise<CommandsResult>;
  /** Runs `setup` and `validate` on a clean checkout of one commit, apart from the Builder's workspace. */
  validateCommit(request: {
    site: Site;
    commit: string;
  }): Promise<Pick<Delivery, 'validation' | 'changes' | 'weakenings'>>;
  ensurePushed(request: { site: Site; commit: string }): Promise<PushResult>;
  /** A workspace that holds anything that was never pushed is kept. */
  releaseWorkspace(request: { site: Site }): Promise<void>;
}
