import pc from 'picocolors';
import { startOf } from '../../activities/agents/excerpt.ts';
import { describeCost, describeUsage } from '../../activities/agents/usage-wording.ts';
import { type Fact, facts, plain, table } from '../output.ts';
import type { IssueStatus } from './reports.ts';

export function issueTable(issues: IssueStatus[]): string {
  if (issues.length === 0) return 'No issue is with Pawl. Move one to a ready status to hand it over.';
  const rows = issues.map((issue) => [
    issue.key,
    startOf(issue.title, 32),
    issue.status,
    issue.spend.turns === 0 ? '' : describeCost(issue.spend),
    issue.detail,
  ]);
  return table(['Issue', 'Title', 'Status', 'Spend', 'Now'], rows);
}

export function issueDetails(issue: IssueStatus & { queuePlace: number | null }): string {
  const rows: Fact[] = [
    ['Status', issue.status],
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
