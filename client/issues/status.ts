import { setTimeout as sleep } from 'node:timers/promises';
import pc from 'picocolors';
import { startOf } from '../../activities/agents/excerpt.ts';
import { describeCost, describeUsage } from '../../activities/agents/usage-wording.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { interruption } from '../interruption.ts';
import { plain, print, printJson, table } from '../output.ts';
import { type Temporal, withTemporal } from '../temporal.ts';
import { type IssueStatus, listIssues, requireIssue } from './reports.ts';

const WATCH_MS = 1000;

export async function status(
  config: Config,
  key: string | undefined,
  { watch, json }: { watch?: boolean; json?: boolean },
): Promise<void> {
  if (watch && json)
    throw new InputError('--json prints one value, so it cannot go with --watch. Leave one out.');
  await withTemporal(config, async (temporal) => {
    if (json)
      return printJson(
        key === undefined ? { issues: await listIssues(temporal) } : await requireIssue(temporal, key),
      );
    const render = async (): Promise<string> =>
      key === undefined
        ? overview(temporal, await listIssues(temporal))
        : details(await requireIssue(temporal, key));
    return watch ? keepShowing(render) : print(await render());
  });
}

async function keepShowing(render: () => Promise<string>): Promise<void> {
  const signal = interruption();
  for (let shown = ''; !signal.aborted; await sleep(WATCH_MS)) {
    const text = await render();
    if (text === shown) continue;
    // Does nothing where the output is no terminal.
    console.clear();
    print(`${text}\n`);
    shown = text;
  }
}

function overview({ linkTo }: Temporal, issues: IssueStatus[]): string {
  const ui = linkTo('')?.replace(/\/$/, '');
  const rows = issues.map((issue) => [
    issue.key,
    startOf(issue.title, 32),
    issue.status,
    issue.spend.turns === 0 ? '' : describeCost(issue.spend),
    issue.detail,
  ]);
  const body =
    rows.length === 0
      ? 'No issue is with Pawl. Move one to a ready status to hand it over.'
      : table(['Issue', 'Title', 'Status', 'Spend', 'Now'], rows);
  return ui ? `${body}\n\nWeb UI: ${ui}` : body;
}

function details(issue: IssueStatus): string {
  const rows = [
    ['Status', issue.status],
    ['Now', `${issue.detail} (${issue.reason})`],
    ['Repo', issue.repo],
    ['Branch', issue.branch],
    ['Pull request', issue.pullRequest],
    ['Attempt', issue.attempt],
    ['Host', issue.host],
    ['Spend', describeUsage(issue.spend)],
    ['Linear', issue.url],
    ['Web UI', issue.ui],
  ].flatMap(([name, value]) => (value === null ? [] : [[String(name), String(value)]]));
  return `${pc.bold(issue.key)}  ${plain(issue.title)}\n${table([], rows)}`;
}
