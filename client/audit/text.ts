import { startOf } from '../../activities/agents/excerpt.ts';
import type { Audit, AuditedIssue } from '../../activities/audit/audit.ts';
import { counted, plain, table } from '../output.ts';
import { describePeriod, describeSeconds, describeSpend, longestFirst } from './wording.ts';

const TITLE_WIDTH = 40;

export function auditText(audit: Audit): string {
  const { issues, totals, findings } = audit;
  if (issues.length === 0) return `No issue was with Pawl from ${describePeriod(audit)}.`;
  const head = ['Issue', 'Title', 'Status', 'Progress', 'Motion', 'Spend', 'Bought no progress'];
  const times = longestFirst(totals.secondsInStatus).map(([status, seconds]) => [
    status,
    describeSeconds(seconds),
  ]);
  const notes = [...issues.flatMap(notesOn), ...findings.map(({ description }) => description)];
  return [
    `${counted(issues.length, 'issue')}, ${describePeriod(audit)}`,
    table(head, [
      ...issues.map((issue) => [
        issue.key,
        startOf(issue.title, TITLE_WIDTH),
        issue.status,
        ...figuresOf(issue),
      ]),
      ['All', '', '', ...figuresOf(totals)],
    ]),
    table(['Status', 'Time in all'], times),
    ...(notes.length > 0 ? [plain(notes.join('\n'))] : []),
  ].join('\n\n');
}

function figuresOf({ progress, motion, spend, spendWithoutProgress }: Audit['totals']): string[] {
  return [String(progress), String(motion), describeSpend(spend), describeSpend(spendWithoutProgress)];
}

function notesOn({ key, circling, movesSinceNewStatus, moves }: AuditedIssue): string[] {
  return [
    ...(circling ? [`${key} is circling: ${movesSinceNewStatus} moves without reaching a new status.`] : []),
    ...moves
      .filter(({ neededRole }) => neededRole !== null)
      .map(
        ({ from, to, neededRole }) => `${key}: wrong role for ${from} → ${to}, which needs ${neededRole}.`,
      ),
  ];
}
