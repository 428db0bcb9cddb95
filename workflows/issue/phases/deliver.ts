import type { CommandsResult } from '../../shared/validation.ts';
import type { Briefing, BuilderTask, Delivery, Inspection } from '../activities.ts';
import type { Fault } from '../blocker.ts';
import { NeedsPerson, Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { reviewDiff } from './agent-review.ts';
import { askBuilder } from './builder.ts';
import { prepareWorkspace } from './workspace.ts';

export interface Job {
  /** The start of the key of each turn and command. */
  key: string;
  task: BuilderTask;
  summary: string;
  /** Begin by merging in the fresh base. */
  takeBase: boolean;
}

const FAULT_NAMES: Record<Fault['reason'], string> = {
  validation_failed: 'Validation failed',
  setup_failed: 'Setup failed',
  no_changes: 'Nothing changed',
  secret_in_diff: 'The change holds a secret',
  ci_files_changed: 'The change touches CI files',
  review_findings: 'The review found faults',
};

/** Has the Builder work until a commit passes every check, and puts that commit in the pull request. */
export async function deliver(issue: Issue, job: Job): Promise<Delivery> {
  let delivery = await issue.attend(async () => workUntilValid(issue, job, await getReady(issue, job)));
  for (let fault = await push(issue, delivery); fault !== null; fault = await push(issue, delivery)) {
    const briefing = await returnToBuilder(issue, fault);
    delivery = await issue.attend(() => workUntilValid(issue, job, briefing));
  }
  await openPullRequest(issue, delivery);
  return delivery;
}

async function getReady(issue: Issue, job: Job): Promise<Briefing> {
  const hasWork = (await prepareWorkspace(issue, job.takeBase)).fileCount > 0;
  const fault = await setUp(issue, `${keyOf(issue, job)}:before`);
  // On an untouched base no agent is paid to find out why; on kept work the fault may be the Builder's own.
  if (fault && !hasWork) throw new NeedsPerson(fault);
  return { fault, hasWork };
}

async function workUntilValid(issue: Issue, job: Job, first: Briefing): Promise<Delivery> {
  const baseRuns = new Map<string, CommandsResult>();
  for (let briefing = first; ;) {
    const key = keyOf(issue, job);
    const summary = briefing.fault
      ? `${FAULT_NAMES[briefing.fault.reason]}, and the Builder mends it`
      : job.summary;
    const account = await askBuilder(issue, { ...briefing, key, summary, task: job.task });
    const work = await issue.atSite('quick', 'Commit', (host) =>
      host.commitWork({ site: issue.site, foundation: issue.record.foundation }),
    );
    const checked = await check(issue, key, work);
    if (!('reason' in checked))
      return { ...account, changes: work.changes, weakenings: work.weakenings, ...checked };
    await ruleOutBase(issue, checked, work.changes.base, baseRuns);
    briefing = await returnToBuilder(issue, checked);
  }
}

/** The cheap checks come first. */
async function check(
  issue: Issue,
  key: string,
  { changes, ciFiles }: Inspection,
): Promise<Fault | Pick<Delivery, 'validation' | 'review'>> {
  if (changes.fileCount === 0) return { reason: 'no_changes' };
  if (ciFiles.length > 0) return { reason: 'ci_files_changed', paths: ciFiles };
  const fault = await setUp(issue, `${key}:after`);
  if (fault) return fault;
  const outputKey = `${key}:validate`;
  const validation = await issue.atSite('commands', 'Validate', (host) =>
    host.runValidation({ site: issue.site, key: outputKey }),
  );
  if (validation.failure) return { reason: 'validation_failed', failure: validation.failure, outputKey };
  const review = issue.facts.policy.agentReview ? await reviewDiff(issue, changes) : null;
  const findings = review?.findings.filter(({ blocking }) => blocking) ?? [];
  return findings.length > 0 ? { reason: 'review_findings', findings } : { validation, review };
}

/** It does nothing unless the workspace is new, a manifest changed, or the last run did not finish. */
async function setUp(issue: Issue, key: string): Promise<Fault | null> {
  if (!issue.facts.policy.reposWithSetup.includes(issue.site.repo.toLowerCase())) return null;
  const { failure } = await issue.atSite('commands', 'Set up', (host) =>
    host.runSetup({ site: issue.site, key }),
  );
  return failure && { reason: 'setup_failed', failure, outputKey: key };
}

/** A failure that the base has too is not the Builder's, and more tries would only cost money. */
async function ruleOutBase(
  issue: Issue,
  fault: Fault,
  commit: string,
  runs: Map<string, CommandsResult>,
): Promise<void> {
  if (!('failure' in fault)) return;
  const request = { site: issue.site, commit };
  const summary = `${FAULT_NAMES[fault.reason]}: try the base`;
  const run =
    runs.get(commit) ??
    (await issue.atSite('commands', summary, (host) => host.validateCommit(request))).validation;
  runs.set(commit, run);
  if (run.failure?.command === fault.failure.command && run.failure.signature === fault.failure.signature) {
    throw new NeedsPerson({ reason: 'base_fails', commit, failure: run.failure });
  }
}

async function returnToBuilder(issue: Issue, fault: Fault): Promise<Briefing> {
  const { fixes, reviewRounds } = issue.record;
  const { policy } = issue.facts;
  const isReview = fault.reason === 'review_findings';
  if (isReview ? reviewRounds >= policy.reviewRounds : fixes >= policy.fixAttempts)
    throw new NeedsPerson(fault);
  issue.note(isReview ? { reviewRounds: reviewRounds + 1 } : { fixes: fixes + 1 });
  // The cap must hold even if Temporal's database is lost.
  await issue.save();
  return { fault, hasWork: fault.reason !== 'no_changes' };
}

function keyOf({ record }: Issue, job: Job): string {
  return `${job.key}:${record.fixes + record.reviewRounds}`;
}

async function push(issue: Issue, { changes }: Delivery): Promise<Fault | null> {
  const request = { site: issue.site, commit: changes.head };
  const result = await issue.atSite('quick', 'Push', (host) => host.ensurePushed(request));
  // Someone pushed meanwhile. The next round takes their commits in and validates again; the turn is not repeated.
  if (result.outcome === 'remote_ahead') throw new Overtaken();
  if (result.outcome === 'holds_secret')
    return { reason: 'secret_in_diff', secret: result.secret, path: result.path };
  issue.note({ validated: { sha: changes.head, at: Date.now() } });
  return null;
}

async function openPullRequest(issue: Issue, delivery: Delivery): Promise<void> {
  const pullRequest = await issue
    .services('Open the pull request')
    .ensurePullRequest({ site: issue.site, delivery });
  issue.note({ pullRequest: { number: pullRequest.number, url: pullRequest.url }, keptCommit: null });
  issue.observer.pullRequest = pullRequest;
  if (pullRequest.state !== 'open') throw new Overtaken();
}
