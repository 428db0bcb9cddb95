import type { PullRequestFacts } from '../../shared/pull-request.ts';
import { checkHistoryOf, withSeen } from '../../shared/red-checks.ts';
import type { Services } from '../activities.ts';
import type { IssueFacts } from '../facts.ts';
import { checkpoint, withHandoff } from '../record.ts';
import type { Read } from '../snapshot.ts';
import { STATUS_NAMES, statusFor } from '../status.ts';
import { orElse } from './merge.ts';
import { done, refOf, specOf, type StepContext, type StepOf, type StepResult } from './step.ts';

const KEPT_COMMENTS = 10;

const READS: Record<Read, string> = {
  readIssue: 'Read the issue again',
  readPullRequest: 'Read the pull request',
  readFeedback: 'Read the feedback',
  readReviewState: 'Read the reviews and checks',
  readStanding: 'Read the checks and the base',
  readNamedChecks: "Read the base's checks",
  readGitHubEvidence: "Read the evidence for the team's rules",
  findComment: "Look for the handoff's comment",
  findForeignPullRequest: "Look for someone else's pull request",
  findUninitialized: 'Read the product marker',
  findDeployment: 'Look for a deployment',
  findPromotion: 'Look for the change in production',
};

export async function note(_context: StepContext, { changes }: StepOf<'note'>): Promise<StepResult> {
  return done(changes, { seen: {} });
}

/** It changes only the snapshot. */
export async function lookUp(
  { io, state }: StepContext,
  { key: read, request }: StepOf<'lookUp'>,
): Promise<StepResult> {
  const call = (services: Services): Promise<unknown> => services[read](request as never);
  // These two come between a person's move and Pawl's answer to it.
  const isAwaited = read === 'readIssue' || read === 'findForeignPullRequest';
  const reading = isAwaited ? io.readAtOnce(READS[read], call) : call(io.services(READS[read]));
  const found = await (read === 'findDeployment' ? orElse(io, reading, () => 'missing') : reading);
  const details = { last: { read, queueNews: state.queue?.news?.id } };
  if (read === 'readPullRequest')
    return done({}, { seen: { pullRequest: found as PullRequestFacts, details } });
  if (read !== 'readIssue') return done({}, { seen: { details: { ...details, [read]: found } } });
  const issue = found as IssueFacts | null;
  return done({}, issue ? { seen: { issue, details: { ...details, wokenBy: 'news' } } } : { rereads: true });
}

export async function save({ io, issue, record }: StepContext): Promise<StepResult> {
  await io.services("Save the issue's record").ensureRecord({ issueId: issue.id, record, takeOver: false });
  return done({ record }, { seen: { issue: { ...issue, history: [], record } } });
}

/** The workspace is on the other installation's host, so work goes on from the pushed branch. */
export async function takeOver({ io, issue, record: theirs }: StepContext): Promise<StepResult> {
  const record = checkpoint(theirs, { owner: issue.policy.installation, host: null, stoppedIn: null });
  await io.services('Take the issue over').ensureRecord({ issueId: issue.id, record, takeOver: true });
  return done({ record }, { rereads: true });
}

export async function comment(context: StepContext, { key, notice }: StepOf<'comment'>): Promise<StepResult> {
  const summary = `Comment: ${notice.kind.replaceAll('_', ' ')}`;
  const { id } = await context.io.services(summary).ensureComment({ issue: refOf(context), key, notice });
  const said = Object.entries({ ...context.state.said, [key]: id }).slice(-KEPT_COMMENTS);
  return done({ said: Object.fromEntries(said) }, { seen: {} });
}

/** The record, the status and the move's evidence are one write. It gives way to a person's move. */
export async function move(
  context: StepContext,
  { to, record, evidence, changes }: StepOf<'move'>,
): Promise<StepResult> {
  const { id: issueId, status, span, policy } = context.issue;
  const shown = statusFor(policy.board, to);
  if (shown === status) return done({ ...changes, record }, { seen: {} });
  const request = { issueId, from: { status, span }, to: shown, record, evidence };
  const { moved, issue } = await context.io.services(`Move to ${STATUS_NAMES[shown]}`).ensureMove(request);
  if (!moved) return done({}, { rereads: true });
  return done({ ...changes, record }, issue?.status === shown ? { seen: { issue } } : { rereads: true });
}

/** A webhook names an app's user as it does a person, so Linear is asked where its history is silent. */
export async function vet({ io, state }: StepContext, { userId }: StepOf<'vet'>): Promise<StepResult> {
  const isApp = await io.services('Ask whether a person moved it').isAppUser({ userId });
  return done({ apps: { ...state.apps, [userId]: isApp } }, { seen: {} });
}

/** A first handoff, a later one and a revision's summary differ only in their words. */
export async function postHandoff(context: StepContext, step: StepOf<'postHandoff'>): Promise<StepResult> {
  const { io, record } = context;
  const { key, pending, delivery } = step;
  const { revision } = pending;
  const again = (record.handoffs.at(-1)?.sha ?? pending.sha) !== pending.sha;
  const posted = revision
    ? // On the host, whose journal has the Builder's whole answer.
      await io.onHost('quick', 'Comment: revision', (host) =>
        host.ensureRevisionSummary({ spec: specOf(context), key, delivery, revision, record }),
      )
    : await io
        .services('Comment: handoff')
        .ensureComment({ issue: refOf(context), key, notice: { kind: 'handoff', delivery, record, again } });
  return done({ record: withHandoff(record, pending, posted), delivery: null, lastWords: null });
}

export async function rerunChecks(
  context: StepContext,
  { key: sha, ids }: StepOf<'rerunChecks'>,
): Promise<StepResult> {
  const { io, record } = context;
  const rerun = await io
    .services('Run the red checks again')
    .ensureRerun({ repo: specOf(context).repo, sha, ids });
  if ('running' in rerun) return done({}, { seen: { details: { cannotRerun: 'yet' } } });
  if (rerun.begun.length === 0) return done({}, { seen: { details: { cannotRerun: 'ever' } } });
  const checks = { ...withSeen(checkHistoryOf(record.checks, sha), rerun.begun), rerunAt: io.now() };
  return done({ record: checkpoint(record, { checks }) });
}
