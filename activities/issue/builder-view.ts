import type { BuilderOrder, BuilderTask } from '../../workflows/issue/activities.ts';
import type { Fault } from '../../workflows/issue/blocker.ts';
import { listChecks } from '../github/checks.ts';
import { readPullRequest, readPullRequestText } from '../github/pull-requests.ts';
import { failureOf } from '../github/red-checks.ts';
import type { PullRef } from '../github/reviews.ts';
import type { Discussion } from '../linear/comments.ts';
import { repairView } from '../merge-queue/repair/prompt-view.ts';
import type { Commands } from '../validation/commands.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type IssueContext, repoSettings } from './context.ts';
import { allPoints } from './feedback.ts';
import type { Point } from './points.ts';

const MAX_OUTPUT_LENGTH = 20_000;
/** For the logs of all red checks together. */
const MAX_LOGS_LENGTH = 30_000;

/** What a Builder's prompt is told beyond the brief. */
export async function builderView(
  context: IssueContext,
  commands: Commands,
  order: BuilderOrder,
  discussion: Discussion,
  workspace: Workspace,
): Promise<object> {
  const { builder, pullRequest, site } = order;
  const pull = pullRequest && { repo: site.repo, number: pullRequest.number };
  const isNewcomer = builder.agentId === null && (builder.replaces !== null || pull !== null);
  return {
    hasWork: order.hasWork,
    inherited: isNewcomer && { pull: pull && (await readPullRequestText(context.github, pull)) },
    ...(await faultView(commands, order.fault)),
    ...(await taskView(context, order, discussion, workspace)),
  };
}

/** The points of one round, numbered as both the prompt and the summary number them. */
export async function numberedPoints(
  context: IssueContext,
  discussion: Discussion,
  pull: PullRef,
  ids: readonly string[],
): Promise<(Point & { number: number })[]> {
  const points = ids.length === 0 ? [] : await allPoints(context, discussion, pull);
  return points
    .filter(({ id }) => ids.includes(id))
    .map((point) => ({ ...point, number: ids.indexOf(point.id) + 1 }));
}

async function taskView(
  context: IssueContext,
  order: BuilderOrder,
  discussion: Discussion,
  workspace: Workspace,
): Promise<object> {
  const { task } = order;
  switch (task.kind) {
    case 'build':
      return {};
    case 'revise':
      return revisionView(context, order, task, discussion);
    case 'repair':
      return repairView(context, workspace, order.site.repo, task);
  }
}

async function revisionView(
  context: IssueContext,
  { site, pullRequest }: BuilderOrder,
  task: Extract<BuilderTask, { kind: 'revise' }>,
  discussion: Discussion,
): Promise<object> {
  const { config, github, redactor } = context;
  const pull = { repo: site.repo, number: pullRequest?.number ?? 0 };
  const points = await numberedPoints(context, discussion, pull, task.feedback);
  const redChecks = [];
  if (task.checks.length > 0) {
    const { head } = await readPullRequest(github, repoSettings(config, site.repo), pull.number);
    for (const check of (await listChecks(github, site.repo, head)).filter(({ id }) =>
      task.checks.includes(id),
    )) {
      const log = await failureOf(
        github,
        redactor,
        site.repo,
        check,
        Math.floor(MAX_LOGS_LENGTH / task.checks.length),
      );
      redChecks.push({ name: check.name, log });
    }
  }
  return { points: points.map((point) => ({ place: null, about: null, ...point })), redChecks };
}

async function faultView(commands: Commands, fault: Fault | null): Promise<object> {
  if (fault === null) return {};
  if (!('failure' in fault)) return { [fault.reason]: fault };
  const output = (await commands.outputOf(fault.outputKey, MAX_OUTPUT_LENGTH)) ?? fault.failure.excerpt;
  return { failure: { ...fault.failure, outcome: fault.failure.outcome.replace('_', ' '), output } };
}
