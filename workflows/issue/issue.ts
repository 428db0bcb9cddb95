import { ActivityFailure, CancellationScope, condition, log, proxyActivities } from '@temporalio/workflow';
import { describeRestraint, type Restraint } from '../brake/state.ts';
import { whenReleased } from '../brake/wait.ts';
import { checkMove } from '../lifecycle/lifecycle.ts';
import type { Fields } from '../lifecycle/predicate.ts';
import {
  type MergeActivities,
  mergeActivities,
  type MergeNotice,
  type RepairActivities,
} from '../merge-queue/activities.ts';
import { explain, lacksKey } from '../shared/failures.ts';
import { onHost, pickHost } from '../shared/host.ts';
import type { Lane } from '../shared/queues.ts';
import { supervise } from '../shared/supervise.ts';
import type {
  Comment,
  IssueRef,
  Notice,
  ServiceActivities,
  Site,
  WorkspaceActivities,
} from './activities.ts';
import { display } from './display.ts';
import { type CommentEvidence, evidenceOf } from './evidence.ts';
import { type IssueFacts, rankOf } from './facts.ts';
import { Held, NeedsPerson, Overtaken, Restrained } from './interruptions.ts';
import { ISSUE_LIFECYCLE } from './lifecycle.ts';
import type { Observer } from './observer.ts';
import { type IssueRecord, KEPT_MOVES } from './record.ts';
import type { Claimed } from './situation.ts';
import { isActive, type KnownStatus, type Status, STATUS_NAMES } from './status.ts';

type SiteActivities = WorkspaceActivities & RepairActivities;

const UNREAD_MS = 200;

/** An issue as a phase works on it. Its methods throw `Overtaken` once a person has taken it elsewhere. */
export class Issue {
  readonly observer: Observer;
  readonly #reason: string;
  /** Where the phase believes the issue to be. */
  #status: Status;
  #isMoving = false;

  constructor(observer: Observer, reason: string) {
    this.observer = observer;
    this.#reason = reason;
    this.#status = this.facts.status;
  }

  get situation(): Claimed {
    const { situation } = this.observer;
    if (!situation?.record) throw new Overtaken();
    return { ...situation, record: situation.record };
  }

  get facts(): IssueFacts {
    return this.situation.issue;
  }

  get record(): IssueRecord {
    return this.situation.record;
  }

  get ref(): IssueRef {
    const { id, key, title, url } = this.facts;
    return { id, key, title, url };
  }

  get site(): Site {
    const { repo, branch } = this.record;
    if (repo === null || branch === null)
      throw new NeedsPerson({ reason: 'repo_unknown', repo: this.facts.repo });
    return { issue: this.ref, repo, branch };
  }

  /** A key for work that happens once in this attempt. */
  key(...parts: (string | number)[]): string {
    return [this.facts.id, this.record.attempt, ...parts].join(':');
  }

  /** Changes the record in memory. It reaches Linear with the next move, or with `save`. */
  note(changes: Partial<IssueRecord>): void {
    this.observer.memory.record = { ...this.record, ...changes };
  }

  async save({ takeOver = false } = {}): Promise<void> {
    await this.services("Save the issue's record").ensureRecord({
      issueId: this.facts.id,
      record: this.record,
      takeOver,
    });
  }

  show(detail: string): void {
    display(this.situation, this.#reason, detail);
  }

  showRestraint(restraint: Restraint): void {
    display(this.situation, restraint.reason, describeRestraint(restraint));
  }

  services(summary: string): ServiceActivities {
    return this.observer.services(summary);
  }

  comment(key: string, notice: Notice): Promise<Comment> {
    const summary = `Comment: ${notice.kind.replaceAll('_', ' ')}`;
    return this.services(summary).ensureComment({ issue: this.ref, key, notice });
  }

  merging(summary: string): MergeActivities {
    return mergeActivities(this.facts.policy.waits, summary);
  }

  mergeComment(key: string, notice: MergeNotice): Promise<Comment> {
    const summary = `Comment: ${notice.kind.replaceAll('_', ' ')}`;
    return this.merging(summary).ensureMergeComment({ issue: this.ref, key, notice });
  }

  /** The only way that Pawl moves an issue. If it is there already, the team's rules must still be met. */
  async moveTo(to: KnownStatus, comment?: CommentEvidence): Promise<void> {
    const { id, status, span } = this.facts;
    if (status !== this.#status) throw new Overtaken();
    const ruled = await this.requireRules(to, comment);
    if (status === to) return this.#ensureClaimed();
    const verdict = checkMove(
      ISSUE_LIFECYCLE,
      { from: status, to, role: 'pawl' },
      evidenceOf(this.situation, comment),
    );
    if (!verdict.allowed) this.#refuseMove(to, verdict.unmet);

    const moves = [...this.record.moves, { to, attempt: this.record.attempt }].slice(-KEPT_MOVES);
    const record = { ...this.record, status: to, moves };
    const evidence = { ...verdict.evidence, ...ruled };
    const request = { issueId: id, from: { status, span }, to, record, evidence };
    this.#isMoving = true;
    const { moved, issue } = await this.services(`Move to ${STATUS_NAMES[to]}`)
      .ensureMove(request)
      .catch((error: unknown) => {
        this.#isMoving = false;
        throw error;
      });
    this.#isMoving = false;
    if (moved) Object.assign(this.observer.memory, { record, turnsInPlace: 0 });
    this.observer.see(issue);
    if (!moved) throw new Overtaken();
    this.#status = to;
    if (isActive(to)) this.#assertStillOurs();
  }

  /** Throws `Held` unless the team's rules for the move are met. Call it before a write that announces the move. */
  async requireRules(to: KnownStatus, comment?: CommentEvidence): Promise<Fields> {
    const verdict = await this.observer.checkRules(this.situation, to, comment);
    if ('shortfall' in verdict) throw new Held(to, verdict.shortfall);
    return verdict.evidence;
  }

  /** Reads Linear and GitHub again, and gives way if the issue or its pull request was moved on. */
  async confirm(): Promise<void> {
    await this.observer.lookBeforeActing();
    this.#assertStillOurs();
  }

  /** Gives way if there is news of a person's move. Unlike `confirm`, it also serves once the pull request has ended. */
  async assertUnmoved(): Promise<void> {
    const { span } = this.facts;
    if (this.observer.hasNews) await this.observer.look();
    if (this.facts.span !== span) throw new Overtaken();
  }

  /** Does long work, which stops as soon as a person moves the issue. Nothing after it acts on a stale status. */
  async attend<T>(work: () => Promise<T>): Promise<T> {
    const result = await supervise(work, () => this.#watch());
    await this.confirm();
    return result;
  }

  /**
   * Throws once a person has moved the issue, whatever the phase is doing. A call to GitHub may be retried for
   * hours, and must not land after the issue was canceled.
   */
  async guard(): Promise<never> {
    const { observer } = this;
    for (let checked = -1; ;) {
      const hasUnreadNews = (): boolean =>
        !this.#isMoving && observer.issueHints !== checked && observer.hasIssueNews;
      await condition(hasUnreadNews);
      // A phase that is not stuck reads the news by itself.
      if (await condition(() => !hasUnreadNews(), UNREAD_MS)) continue;
      checked = observer.issueHints;
      const expected = this.#status;
      const found = await unlessUnreadable(() => observer.peek());
      const wasOwnMove = this.#isMoving || this.#status !== expected;
      if (wasOwnMove) checked = -1;
      else if (found !== undefined && found?.status !== expected) throw new Overtaken();
    }
  }

  /** Runs an activity on the host that has the workspace. `patienceMs` caps the wait for an absent host or an outage. */
  async atSite<T>(
    lane: Lane,
    summary: string,
    call: (activities: SiteActivities) => Promise<T>,
    { urgent = false, patienceMs = Infinity }: { urgent?: boolean; patienceMs?: number } = {},
  ): Promise<T> {
    const { priority, policy } = this.facts;
    const host = this.record.host ?? (await pickHost(policy.waits));
    this.note({ host });
    // Key 1 is for work that holds others up.
    const job = { lane, summary, priority: urgent ? 1 : 1 + rankOf(priority) };
    const waits = {
      ...policy.waits,
      host: Math.min(policy.waits.host, patienceMs),
      outage: Math.min(policy.waits.outage, patienceMs),
    };
    const ask = (): Promise<T> => {
      if (lane !== 'quick') this.show(`${summary}.`);
      return onHost(host, waits, job, (options) => call(proxyActivities<SiteActivities>(options)));
    };
    return whenReleased(ask, (restraint) => {
      // Work that holds others up must let them go before it waits.
      if (urgent) throw new Restrained(restraint);
      this.showRestraint(restraint);
    });
  }

  /** A push or a move may have changed the evidence under the phase, so only a second refusal needs a person. */
  #refuseMove(to: KnownStatus, unmet: string[]): never {
    const { observer } = this;
    const move = [this.facts.span, observer.pullRequest?.head, to].join(' ');
    if (observer.refusedMove === move) throw new NeedsPerson({ reason: 'evidence_unmet', unmet });
    observer.refusedMove = move;
    throw new Overtaken();
  }

  /** Where a person's move stands in for Pawl's, the record has no move to travel with. */
  async #ensureClaimed(): Promise<void> {
    const stored = this.facts.record;
    if (stored === null || stored === 'unreadable' || stored.attempt !== this.record.attempt)
      await this.save();
  }

  async #watch(): Promise<never> {
    for (;;) {
      await condition(() => this.observer.hasNews);
      await unlessUnreadable(() => this.confirm());
    }
  }

  #assertStillOurs(): void {
    const { issue, record, pullRequest } = this.situation;
    const ours = issue.status === this.#status && issue.inScope && record.owner === issue.policy.installation;
    const ended = pullRequest !== null && pullRequest.state !== 'open';
    if (!ours || ended) throw new Overtaken();
  }
}

/** A read that fails is no reason to end an agent's turn. */
async function unlessUnreadable<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof ActivityFailure) || CancellationScope.current().consideredCancelled) throw error;
    if (!lacksKey(error)) log.warn('Could not read the issue while its work ran', { cause: explain(error) });
    return undefined;
  }
}
