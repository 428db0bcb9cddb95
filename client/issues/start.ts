import { connectServices, type IssueContext, repoSettings } from '../../activities/issue/context.ts';
import { readFacts } from '../../activities/issue/facts.ts';
import { findForeignPullRequest } from '../../activities/issue/foreign-pull-request.ts';
import { isInScope } from '../../activities/issue/scope.ts';
import { startByHand } from '../../activities/issue/wake.ts';
import { readPullRequest } from '../../activities/github/pull-requests.ts';
import { listOffered } from '../../activities/reconcile/sweep-linear.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { viewOf } from '../../workflows/issue/decide/decision.ts';
import { describeGoal, isOffered, route } from '../../workflows/issue/decide/route.ts';
import { snapshotOf } from '../../workflows/issue/snapshot.ts';
import { apply, freshState } from '../../workflows/issue/state.ts';
import { findInstallation } from '../installation.ts';
import { print, printJson } from '../output.ts';
import { withTemporal } from '../temporal.ts';
import { parseKey } from './key.ts';

export interface StartOptions {
  all?: boolean;
  dryRun?: boolean;
  takeOver?: boolean;
  json?: boolean;
}

export interface StartResult {
  id: string;
  key: string;
  /** False in a dry run, and where the issue is not Pawl's to work on. */
  started: boolean;
  /** A code for what Pawl does next. */
  reason: string;
  detail: string;
}

export async function start(config: Config, key: string | undefined, options: StartOptions): Promise<void> {
  if ((key === undefined) === (options.all !== true))
    throw new InputError('Name one issue, as in `pawl start ENG-12`, or use --all.');
  const issues = await startIssues(config, key ?? null, options);
  if (options.json) printJson({ issues });
  else if (issues.length === 0)
    print(
      config.lifecycle.board === 'simple'
        ? `No issue in Todo has the label ${config.linear.labels.start}.`
        : 'No issue is in a ready status.',
    );
  else
    for (const issue of issues) print(`${issue.key}${options.dryRun ? ' (dry run)' : ''}: ${issue.detail}`);
  if (key !== undefined && !options.dryRun && !issues[0]?.started) process.exitCode = 1;
}

/** With no key, every issue that is in a ready status. */
export async function startIssues(
  config: Config,
  key: string | null,
  { dryRun = false, takeOver = false }: Pick<StartOptions, 'dryRun' | 'takeOver'>,
): Promise<StartResult[]> {
  const named = key === null ? null : parseKey(key);
  const context = {
    ...(await connectServices(config)),
    installation: (await findInstallation(config)) ?? '',
  };
  const issues: StartResult[] = [];
  for (const name of named === null ? await readyKeys(context) : [named])
    issues.push(await foresee(context, name, takeOver));
  if (dryRun) return issues.map((issue) => ({ ...issue, started: false }));
  await withTemporal(config, async ({ client }) => {
    for (const issue of issues.filter(({ started }) => started)) await startByHand(client, issue, takeOver);
  });
  return issues;
}

async function readyKeys(context: IssueContext): Promise<string[]> {
  return (await listOffered(context))
    .filter((issue) => isInScope(context, issue))
    .map(({ identifier }) => identifier)
    .toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** Reads what the workflow will read, and asks the same router. */
async function foresee(context: IssueContext, key: string, takeOver: boolean): Promise<StartResult> {
  const { config, github, installation } = context;
  const issue = await readFacts(context, key, null);
  if (issue === null) throw new InputError(`Linear has no issue ${key}. Check the key.`);
  const stored = issue.record === 'unreadable' ? null : issue.record;
  const record = stored && takeOver ? { ...stored, owner: installation } : stored;
  const pullRequest =
    record?.owner === installation && record.repo && record.pullRequest
      ? await readPullRequest(github, repoSettings(config, record.repo), record.pullRequest.number)
      : null;
  const state = { ...apply(freshState(), { type: 'read', issue }, 0), record, byHand: true };
  const seen = viewOf({ ...snapshotOf(issue, 0, 0, null), pullRequest }, state, 0);
  const foreignPullRequest =
    record === null && isOffered(seen)
      ? await findForeignPullRequest(context, {
          key: issue.key,
          repo: issue.repo.name,
          linked: issue.linkedPullRequests,
        })
      : null;
  // The order to start lifts a stop.
  const view = {
    ...seen,
    record: record && { ...record, stoppedIn: null },
    details: { findForeignPullRequest: foreignPullRequest },
  };
  const goal = route(view);
  return {
    id: issue.id,
    key: issue.key,
    started: goal.do !== 'leave' && foreignPullRequest === null,
    ...describeGoal(goal, view),
  };
}
