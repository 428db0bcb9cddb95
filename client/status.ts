import { setTimeout as sleep } from 'node:timers/promises';
import pc from 'picocolors';
import { z } from 'zod';
import { startOf } from '../activities/agents/excerpt.ts';
import { describeCost, describeUsage } from '../activities/agents/usage-wording.ts';
import { paragraphs } from '../activities/markdown/quote.ts';
import { InputError } from '../config/input-error.ts';
import type { Config } from '../config/load.ts';
import { readAlerts } from '../workers/alerts.ts';
import { STATUS_NAMES } from '../workflows/issue/status.ts';
import { MERGE_QUEUE_WORKFLOW, QUEUE_MEMO, type QueueReport } from '../workflows/merge-queue/messages.ts';
import { brakeJson, describeBrake, describeToday, readBrake } from './brake.ts';
import { interruption } from './interruption.ts';
import { isKey } from './issues/key.ts';
import { type IssueStatus, listIssues, requireIssue } from './issues/reports.ts';
import { type Fact, facts, plain, print, printJson, table } from './output.ts';
import { listRuns, requireRun, type RunStatus } from './runs/reports.ts';
import { findTemporal, notRunning, type Temporal, withTemporal } from './temporal.ts';

const WATCH_MS = 1000;

interface View {
  value: unknown;
  text: string;
}

const MAX_ROWS = 20;

const queueSchema: z.ZodType<QueueReport> = z.object({
  repo: z.string(),
  base: z.string(),
  holder: z.string().nullable(),
  waiting: z.array(z.string()),
});

export async function status(
  config: Config,
  name: string | undefined,
  { watch, json }: { watch?: boolean; json?: boolean },
): Promise<void> {
  if (watch && json)
    throw new InputError('--json prints one value, so it cannot go with --watch. Leave one out.');
  const look = (): Promise<View> => (name === undefined ? overview(config) : closeUp(config, name));
  if (watch) await keepShowing(look);
  else if (json) printJson((await look()).value);
  else print((await look()).text);
}

async function closeUp(config: Config, name: string): Promise<View> {
  if (isKey(name)) {
    const [found, brake, queues] = await withTemporal(config, (temporal) =>
      Promise.all([requireIssue(temporal, name), readBrake(temporal), listQueues(temporal)]),
    );
    const issue = { ...found, queuePlace: placeOf(queues, found.key) };
    const alerts = (await readAlerts(config.dataDir)).map(alertLine);
    return { value: issue, text: paragraphs(...alerts, describeBrake(brake), issueDetails(config, issue)) };
  }
  const run = await requireRun(config, name);
  return { value: run, text: runDetails(run) };
}

/** Runs are read from files. Issues need a server, and are null without one. */
async function overview(config: Config): Promise<View> {
  const server = await findTemporal(config);
  const runs = await listRuns(config);
  const hasTeams = config.linear.teams.length > 0;
  if (server === null && hasTeams && runs.length === 0) throw new Error(notRunning(config));
  const [issues, brake, queues] = server
    ? await withTemporal(config, (temporal) =>
        Promise.all([listIssues(temporal), readBrake(temporal), listQueues(temporal)]),
      )
    : [hasTeams ? null : [], null, []];
  const ui = server?.linkTo('')?.replace(/\/$/, '');
  const alerts = server ? await readAlerts(config.dataDir) : [];
  const parts = [
    ...alerts.map(alertLine),
    brake && describeBrake(brake),
    issues === null ? notRunning(config) : (hasTeams || issues.length > 0) && issueTable(config, issues),
    ...queues.map(describeQueue),
    runs.length > 0 ? runTable(runs) : !hasTeams && `There are no runs in ${config.dataDir}.`,
    brake && describeToday(brake),
    ui && `Web UI: ${ui}`,
  ];
  return {
    value: { alerts, issues, queues, runs, ...brakeJson(brake) },
    text: parts.filter(Boolean).join('\n\n'),
  };
}

function alertLine(alert: string): string {
  return `Alert: ${plain(alert)}`;
}

async function keepShowing(look: () => Promise<View>): Promise<void> {
  const signal = interruption();
  for (let shown = ''; !signal.aborted; await sleep(WATCH_MS)) {
    const { text } = await look().catch(async (error: unknown) => {
      if (shown === '') throw error;
      // A run takes its server with it when it ends, perhaps in the middle of a look.
      await sleep(WATCH_MS);
      return look();
    });
    if (text === shown) continue;
    // Does nothing where the output is no terminal.
    console.clear();
    print(`${text}\n`);
    shown = text;
  }
}

function runTable(runs: RunStatus[]): string {
  const rows = runs
    .slice(0, MAX_ROWS)
    .map(({ id, status, spend, detail }) => [
      id,
      status,
      spend.turns === 0 ? '' : describeCost(spend),
      startOf(detail.replaceAll(/\s+/g, ' '), 80),
    ]);
  const more = runs.length > MAX_ROWS ? `\nAnd ${runs.length - MAX_ROWS} more, which --json lists.` : '';
  return table(['Run', 'Status', 'Spend', 'Detail'], rows) + more;
}

function runDetails(run: RunStatus): string {
  const lines = facts([
    ['Status', run.status],
    ['Detail', run.detail],
    ['Folder', run.folder],
    ['Spend', describeUsage(run.spend)],
    ['Updated', run.updatedAt],
    ['Web UI', run.ui],
  ]);
  return `${pc.bold(run.id)}\n${lines}`;
}

/** The merge queues that anyone is in. */
async function listQueues({ client }: Temporal): Promise<QueueReport[]> {
  const query = `WorkflowType = '${MERGE_QUEUE_WORKFLOW}' AND ExecutionStatus = 'Running'`;
  const queues: QueueReport[] = [];
  for await (const { memo } of client.workflow.list({ query })) {
    const report = queueSchema.safeParse(memo?.[QUEUE_MEMO]).data;
    if (report && keysIn(report).length > 0) queues.push(report);
  }
  return queues.toSorted((a, b) => a.repo.localeCompare(b.repo));
}

/** 1 has the turn. Null for an issue that is in no queue. */
function placeOf(queues: QueueReport[], key: string): number | null {
  const places = queues.map((queue) => keysIn(queue).indexOf(key) + 1);
  return places.find((place) => place > 0) ?? null;
}

function describeQueue(queue: QueueReport): string {
  const places = keysIn(queue).map(
    (key, index) => `  ${index + 1}. ${key}${key === queue.holder ? ' has the turn' : ''}`,
  );
  return plain([`Merge queue for ${queue.base} of ${queue.repo}`, ...places].join('\n'));
}

function keysIn({ holder, waiting }: QueueReport): string[] {
  return holder === null ? waiting : [holder, ...waiting];
}

/** Several phases share each status of the simple board. */
function statusOf({ lifecycle }: Config, { status: name, phase = 'other' }: IssueStatus): string {
  const isPlain = lifecycle.board === 'detailed' || phase === 'other';
  return isPlain ? name : `${name} (${STATUS_NAMES[phase]})`;
}

function issueTable(config: Config, issues: IssueStatus[]): string {
  const { lifecycle, linear } = config;
  const how =
    lifecycle.board === 'simple'
      ? `Give one in Todo the label ${linear.labels.start}`
      : 'Move one to a ready status';
  if (issues.length === 0) return `No issue is with Pawl. ${how} to hand it over.`;
  const rows = issues.map((issue) => [
    issue.key,
    startOf(issue.title, 32),
    statusOf(config, issue),
    issue.spend.turns === 0 ? '' : describeCost(issue.spend),
    issue.detail,
  ]);
  return table(['Issue', 'Title', 'Status', 'Spend', 'Now'], rows);
}

function issueDetails(config: Config, issue: IssueStatus & { queuePlace: number | null }): string {
  const rows: Fact[] = [
    ['Status', statusOf(config, issue)],
    ['Now', `${issue.detail} (${issue.reason})`],
    ['Merge queue', issue.queuePlace === null ? null : `place ${issue.queuePlace}`],
    ['Repo', issue.repo],
    ['Branch', issue.branch],
    ['Pull request', issue.pullRequest],
    ['Attempt', issue.attempt],
    ['Host', issue.host],
    ['Spend', describeUsage(issue.spend)],
    ['Linear', issue.url],
    ['Web UI', issue.ui],
  ];
  return `${pc.bold(issue.key)}  ${plain(issue.title)}\n${facts(rows)}`;
}
