import type { IssueFacts, PullRequestFacts, StatusEntry } from './facts.ts';
import type { IssueRecord } from './record.ts';

/** Everything that a decision about an issue may depend on. */
export interface Situation {
  issue: IssueFacts;
  /** Null until Pawl takes the issue up. */
  record: IssueRecord | null;
  pullRequest: PullRequestFacts | null;
  /** The statuses that it went through, from Linear and from webhooks, oldest first. */
  trail: StatusEntry[];
}

/** The situation of an issue that Pawl works on. */
export interface Claimed extends Situation {
  record: IssueRecord;
}
