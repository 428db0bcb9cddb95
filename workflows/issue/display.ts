import { defineSearchAttributeKey } from '@temporalio/common';
import { log, setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { totalUsage } from '../shared/agent-turn.ts';
import { escapeMarkdown } from '../shared/markdown.ts';
import { showInMemo } from '../shared/memo.ts';
import { spendOf } from './record.ts';
import { type IssueReport, REPORT_MEMO, SEARCH } from './report.ts';
import type { Situation } from './situation.ts';

/** Shows an issue in the Web UI and in `pawl status`. */
export function display({ issue, record }: Situation, reason: string, detail: string): void {
  const report: IssueReport = {
    id: issue.id,
    key: issue.key,
    title: issue.title,
    url: issue.url,
    status: issue.statusName,
    reason,
    detail,
    repo: record?.repo ?? issue.repo.name,
    branch: record?.branch ?? null,
    pullRequest: record?.pullRequest?.url ?? null,
    attempt: record?.attempt ?? null,
    host: record?.host ?? null,
    spend: record ? spendOf(record) : totalUsage([]),
  };
  const { memo, typedSearchAttributes } = workflowInfo();
  if (JSON.stringify(memo?.[REPORT_MEMO]) !== JSON.stringify(report))
    log.info(detail, { issue: report.key, status: report.status, reason });
  showInMemo(REPORT_MEMO, report);

  const changed = (['key', 'status', 'repo', 'branch', 'reason'] as const)
    .map((field) => ({ key: defineSearchAttributeKey(SEARCH[field], 'KEYWORD'), value: report[field] }))
    .filter(({ key, value }) => (typedSearchAttributes.get(key) ?? null) !== value);
  if (changed.length > 0) upsertSearchAttributes(changed);

  setCurrentDetails(detailsOf(report));
}

function detailsOf(report: IssueReport): string {
  const lines = [
    `**[${report.key}](${report.url})** ${escapeMarkdown(report.title)}`,
    `**${report.status}**: ${report.detail}`,
    report.pullRequest && `[Pull request](${report.pullRequest}) in ${report.repo}`,
  ];
  return lines.filter(Boolean).join('\n\n');
}
