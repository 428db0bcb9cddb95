import { condition, proxyActivities } from '@temporalio/workflow';
import { type Fields, fieldsOf } from '../lifecycle/predicate.ts';
import { mergeActivities } from '../merge-queue/activities.ts';
import { serviceOptions } from '../shared/activity-options.ts';
import { quickRead } from '../shared/quick-read.ts';
import { DEFAULT_WAITS, type Waits } from '../shared/waits.ts';
import type { ServiceActivities } from './activities.ts';
import { type Mover, standInsFor } from './approval.ts';
import { type CommentEvidence, evidenceOf, GITHUB_FIELDS } from './evidence.ts';
import type { IssueFacts, PullRequestFacts } from './facts.ts';
import { demandsOn, judgeDemands, type RulesVerdict } from './gate.ts';
import { addHint, isNews } from './inbox.ts';
import type { IssueMemory } from './memory.ts';
import type { BranchHint, Hint } from './messages.ts';
import type { Claimed, Situation } from './situation.ts';
import { isActive, type Status } from './status.ts';
import { extendTrail, withAppKnown } from './trail.ts';

/** Keeps the workflow's picture of Linear and GitHub true, with as few reads as the hints allow. */
export class Observer {
  readonly memory: IssueMemory;
  readonly #issueId: string;
  /** Null before the first read, and when the issue is gone. */
  issue: IssueFacts | null = null;
  pullRequest: PullRequestFacts | null = null;
  /** What an issue at rest is woken by, besides news of the issue and its pull request. */
  listensFor: 'checks' | 'feedback' | null = null;
  /** There was word of checks, reviews or deployments since they were last read. */
  hasChecksNews = false;
  /** The last word of a branch since the workflow last decided. */
  branchNews: BranchHint | null = null;
  /** The last move that the lifecycle refused, with the stay and the head that it was refused for. */
  refusedMove: string | null = null;
  readonly #firstWaits: Waits;
  #hints: Hint[] = [];
  /** Counts hints about the issue itself, so that a watcher can tell a new one. */
  issueHints = 0;
  #stale = true;
  #commented = false;

  constructor(issueId: string, memory: IssueMemory, firstWaits = DEFAULT_WAITS) {
    this.#firstWaits = firstWaits;
    this.#issueId = issueId;
    this.memory = memory;
  }

  get situation(): Situation | null {
    const { issue, pullRequest, memory } = this;
    return issue && { issue, pullRequest, record: memory.record, trail: memory.trail };
  }

  get hasNews(): boolean {
    // After a failed read nothing counts as known, so any hint is a reason to try again.
    return this.#hints.some((hint) => this.#stale || isNews(hint, this));
  }

  /** There is news of the issue itself that no read has taken up. */
  get hasIssueNews(): boolean {
    return this.#hints.some((hint) => hint.about !== 'pullRequest' && isNews(hint, this));
  }

  /** There is word of something that a held issue, a review or a revision may be waiting for. */
  get hasEvidenceNews(): boolean {
    if (this.listensFor === 'feedback' && this.#commented) return true;
    return (this.memory.hold !== null || this.listensFor !== null) && this.hasChecksNews;
  }

  services(summary: string): ServiceActivities {
    return proxyActivities<ServiceActivities>(serviceOptions(this.#waits, summary));
  }

  /** For the reads between a person's move and Pawl's answer to it. */
  readAtOnce<T>(summary: string, read: (services: ServiceActivities) => Promise<T>): Promise<T> {
    return quickRead(this.#waits, summary, read);
  }

  get #waits(): Waits {
    return this.issue?.policy.waits ?? this.#firstWaits;
  }

  hear(hint: Hint): void {
    if (hint.about === 'issue' && hint.entered)
      this.memory.trail = extendTrail(this.memory.trail, [hint.entered]);
    // A move that was read already may only now get its mover's name, which a role waits for.
    if (hint.about === 'issue' && hint.entered?.actor && this.memory.hold) this.hasChecksNews = true;
    if (hint.about === 'issue' || hint.about === 'anything') this.issueHints += 1;
    if (hint.about === 'checks') this.hasChecksNews = true;
    else if (hint.about === 'feedback') this.#commented = true;
    else if (hint.about === 'branch') this.branchNews = hint;
    else this.#hints = addHint(this.#hints, hint);
  }

  /** Makes the next `catchUp` read everything. */
  distrust(): void {
    this.#stale = true;
  }

  async catchUp(): Promise<void> {
    this.hasChecksNews = this.#commented = false;
    this.branchNews = null;
    if (this.#stale || this.hasNews) await this.look();
  }

  async look(): Promise<void> {
    this.#hints = [];
    this.#stale = true;
    this.see(await this.readAtOnce('Read the issue', (services) => this.#readIssue(services)));
    if (this.issue && isActive(this.issue.status)) await this.lookAtPullRequest();
    this.#stale = false;
  }

  /** Reads the issue last, so that its status is fresh however long GitHub took. */
  async lookBeforeActing(): Promise<void> {
    this.#stale = true;
    this.#hints = this.#hints.filter(({ about }) => about !== 'pullRequest');
    try {
      await this.lookAtPullRequest();
    } finally {
      // Until here they stay unread, so that a stop is heard while GitHub keeps this read waiting.
      this.#hints = this.#hints.filter(({ about }) => about === 'pullRequest');
    }
    this.see(await this.peek());
    this.#stale = false;
  }

  /** Reads the issue, and leaves the picture as it was. */
  peek(): Promise<IssueFacts | null> {
    return this.#readIssue(this.services('Read the issue'));
  }

  #readIssue(services: ServiceActivities): Promise<IssueFacts | null> {
    const planCommentId = this.memory.record?.plan?.commentId ?? null;
    return services.readIssue({ issueId: this.#issueId, planCommentId });
  }

  findForeignPullRequest({ key, repo, linkedPullRequests }: IssueFacts): Promise<string | null> {
    const request = { key, repo: repo.name, linked: linkedPullRequests };
    return this.readAtOnce("Look for someone else's pull request", (services) =>
      services.findForeignPullRequest(request),
    );
  }

  async lookAtPullRequest(): Promise<void> {
    const { record } = this.memory;
    if (!record?.repo || !record.pullRequest || record.owner !== this.issue?.policy.installation) return;
    const { number } = record.pullRequest;
    this.pullRequest = await this.services(`Read pull request #${number}`).readPullRequest({
      repo: record.repo,
      number,
    });
  }

  /** Judges the team's rules for a move. It asks GitHub only for the facts that they name. */
  async checkRules(situation: Claimed, to: Status, comment?: CommentEvidence): Promise<RulesVerdict> {
    const { record, pullRequest } = situation;
    const demands = demandsOn(situation, to);
    const fields = GITHUB_FIELDS.filter((field) => fieldsOf(demands.evidence).includes(field));
    let fromGitHub: Fields = {};
    if (fields.length > 0 && record.repo !== null && pullRequest !== null) {
      const request = {
        repo: record.repo,
        number: pullRequest.number,
        sha: pullRequest.head,
        reviewed: standInsFor(record, pullRequest.head),
        fields,
      };
      fromGitHub = await this.services("Read the evidence for the team's rules").readGitHubEvidence(request);
    }
    return judgeDemands(demands, { ...evidenceOf(situation, comment), ...fromGitHub });
  }

  /** A webhook names an app's user as it does a person, so Linear is asked where its history is silent. */
  async isApp({ actor, fromHistory }: Mover): Promise<boolean> {
    if (actor.app || fromHistory || actor.id === null) return actor.app;
    const linear = mergeActivities(this.#waits, 'Ask whether a person moved it');
    const isApp = await linear.isAppUser({ userId: actor.id });
    if (isApp) this.memory.trail = withAppKnown(this.memory.trail, actor.id);
    return isApp;
  }

  see(issue: IssueFacts | null): void {
    this.issue = issue;
    if (issue === null) return;
    const { memory } = this;
    memory.trail = extendTrail(memory.trail, issue.trail);
    const stored = issue.record === 'unreadable' ? null : issue.record;
    const ours = issue.policy.installation;
    if (stored && (memory.record?.owner !== ours || stored.owner !== ours)) memory.record = stored;
    // A person's move came before Pawl's first, so the issue never became Pawl's.
    else if (!stored && memory.record?.moves.length === 0 && memory.record.status !== issue.status) {
      memory.record = null;
    }
  }

  /** Waits for news, for a change in the checks, or for the time to pass. */
  async awaitChecks(timeoutMs: number): Promise<void> {
    await condition(() => this.hasNews || this.hasChecksNews, timeoutMs);
    this.hasChecksNews = false;
  }
}
