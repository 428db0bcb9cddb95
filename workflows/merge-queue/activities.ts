import { proxyActivities } from '@temporalio/workflow';
import type { Comment, IssueRef, Site } from '../issue/activities.ts';
import type { ChecksFacts, Deployment, PullRequestFacts } from '../issue/facts.ts';
import type { Handled } from '../issue/feedback.ts';
import type { IssueRecord } from '../issue/record.ts';
import { serviceOptions } from '../shared/activity-options.ts';
import type { CommandsResult } from '../shared/validation.ts';
import type { Waits } from '../shared/waits.ts';
import type { UnmetRule } from './blocker.ts';
import type { LandingResult, Place, QueueName } from './messages.ts';
import type { RepairJob, Resolution } from './repair.ts';

/** One commit of a pull request. */
export interface Candidate {
  repo: string;
  number: number;
  sha: string;
}

export interface StandingRequest extends Candidate {
  handled: Handled;
}

/** How a commit stands against its base, on GitHub, now. */
export interface Standing {
  pullRequest: PullRequestFacts;
  checks: ChecksFacts;
  /** Config or protection names the checks that matter, and each of them ran and passed. */
  isTestedInCi: boolean;
  /** The base branch's newest commit, and the newest that the commit holds. */
  base: { tip: string; held: string };
  /** The base's protection asks for a review that the pull request lacks. */
  lacksReview: boolean;
  /** The rules that are left to GitHub are all about who must review, so if it refuses, a review is missing. */
  mayLackReview: boolean;
  /** A reviewer has requested changes, and the Builder has not had that review. */
  requestsChanges: boolean;
  requiresGitHubQueue: boolean;
  unmetRules: UnmetRule[];
}

export interface Landed {
  /** Whether the merge commit has exactly the files of the pull request's head. Null if GitHub would not say. */
  asTested: boolean | null;
  /** Why the Linear project's description could not be brought up to date. */
  projectProblem: string | null;
}

export interface Promotion {
  /** The commit of the production branch that carries the change. */
  commit: string;
  /** `ancestry`: it holds the merge commit. The others are squashes, which hide that. */
  how: 'ancestry' | 'same_files' | { pullRequest: number };
}

export type MergeNotice =
  | { kind: 'review_needed'; record: IssueRecord; sha: string }
  | { kind: 'base_red'; repo: string; commit: string; failing: string[] }
  | {
      kind: 'closing';
      pullRequest: PullRequestFacts;
      record: IssueRecord;
      landed: Landed;
      deployment: Deployment;
    }
  | { kind: 'landing_faults'; pullRequest: PullRequestFacts; repo: string; landed: Landed }
  | {
      kind: 'promoted';
      pullRequest: PullRequestFacts;
      repo: string;
      promotion: Promotion;
      deployment: Deployment;
    }
  | { kind: 'product_uninitialized' | 'foundation_unapproved'; repo: string };

/** Calls to Linear, GitHub and Temporal, which any worker can make. */
export interface MergeActivities {
  /** `production` is null where a merge into the base is a merge into production. */
  readBranchNames(request: { repo: string }): Promise<QueueName & { production: string | null }>;
  joinMergeQueue(request: { queue: QueueName; place: Place }): Promise<void>;
  readStanding(request: StandingRequest): Promise<Standing>;
  /** What the checks with these names say of a commit. It is red only if each of them is. */
  judgeChecks(request: {
    repo: string;
    sha: string;
    names: string[];
  }): Promise<'red' | 'green' | 'pending' | 'absent'>;
  ensureReadyForReview(request: Candidate): Promise<void>;
  ensureMerged(request: Candidate): Promise<LandingResult>;
  ensureMergeComment(request: { issue: IssueRef; key: string; notice: MergeNotice }): Promise<Comment>;
  isAppUser(request: { userId: string }): Promise<boolean>;
  haveSameFiles(request: { repo: string; commits: [string, string] }): Promise<boolean>;
  /** A branch with commits beyond `sha`, or with pull requests into it, is kept. */
  ensureBranchDeleted(request: Candidate & { branch: string }): Promise<void>;
  findDeployment(request: { repo: string; sha: string; inProduction: boolean }): Promise<Deployment>;
  findPromotion(request: {
    repo: string;
    commit: string;
  }): Promise<{ tip: string; promotion: Promotion | null }>;
  /** Null where the product is initialized, or has no marker. Else the base's commit that says otherwise. */
  findUninitialized(request: { repo: string }): Promise<string | null>;
  ensureProjectInitialized(request: { issueId: string; repo: string; commit: string }): Promise<void>;
}

/** Work on the host that has the issue's workspace. */
export interface RepairActivities {
  /** Works the merge out away from the files. Null if the branch is no longer at `head`. */
  mergeBase(request: {
    site: Site;
    head: string;
  }): Promise<{ base: string; commit: string } | { base: string; conflicts: string[] } | null>;
  /** Puts the merge, with its conflict markers, in the workspace. The next other use takes it out. */
  openRepair(request: { site: Site; job: RepairJob }): Promise<void>;
  /**
   * Commits what the Builder left, or fetches what a cloud Builder pushed, and judges it. Null if the branch has
   * new commits that may be someone else's.
   */
  sealRepair(request: {
    site: Site;
    job: RepairJob;
    turnKey: string;
    provider: string | null;
  }): Promise<(Resolution & { isPushed: boolean }) | null>;
  /** Runs on the host because it shows the diff, which is too large for a history. */
  ensureRepairComment(request: {
    site: Site;
    job: RepairJob;
    resolution: Resolution;
    validation: CommandsResult;
    summary: string;
  }): Promise<Comment>;
}

export function mergeActivities(waits: Waits, summary: string): MergeActivities {
  return proxyActivities<MergeActivities>(serviceOptions(waits, summary));
}
