import { defineSearchAttributeKey } from '@temporalio/common';
import { log, setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { totalUsage, type Usage } from '../shared/agent-turn.ts';
import { escapeMarkdown } from '../shared/markdown.ts';
import { showInMemo } from '../shared/memo.ts';
import type { Decision, View } from './decide/decision.ts';
import { spendOf } from './record.ts';
import type { Phase } from './status.ts';

/** Keyword search attributes. */
export const SEARCH = {
  key: 'PawlKey',
  status: 'PawlStatus',
  repo: 'PawlRepo',
  branch: 'PawlBranch',
  reason: 'PawlReason',
} as const;

/** The memo that holds an `IssueReport`. A memo comes with a workflow list, so reading it wakes no workflow. */
export const REPORT_MEMO = 'report';

export interface IssueReport {
  id: string;
  key: string;
  title: string;
  url: string;
  status: string;
  /** Where the work stands, which on the simple board the status alone does not tell. */
  phase?: Phase;
  /** A code for what the workflow does or waits for. */
  reason: string;
  /** The same in words. */
  detail: string;
  repo: string | null;
  branch: string | null;
  pullRequest: string | null;
  attempt: number | null;
  host: string | null;
  spend: Usage;
}

/** Shows an issue in the Web UI and in `pawl status`. */
export function display(
  { issue, phase, record }: View,
  { reason, detail }: Pick<IssueReport, 'reason' | 'detail'>,
): void {
  const report: IssueReport = {
    id: issue.id,
    key: issue.key,
    title: issue.title,
    url: issue.url,
    status: issue.statusName,
    phase,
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
  if (JSON.stringify(memo?.[REPORT_MEMO]) !== JSON.stringify(report)) {
    log.info(detail, { issue: report.key, status: report.status, reason });
    showInMemo(REPORT_MEMO, report);
  }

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

/** A step says what it is at, so the next one of the same goal leaves that standing. */
export function displayDecision(view: View, decision: Decision): void {
  const { progress } = decision;
  const shown = workflowInfo().memo?.[REPORT_MEMO] as IssueReport | undefined;
  const isShown =
    shown?.reason === progress?.reason &&
    shown?.status === view.issue.statusName &&
    shown.phase === view.phase;
  if (progress && (decision.do !== 'run' || decision.step.progress || !isShown)) display(view, progress);
}
