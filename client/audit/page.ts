import Mustache from 'mustache';
import type { Audit, AuditedIssue } from '../../activities/audit/audit.ts';
import type { AuditedMove } from '../../activities/audit/issue-audit.ts';
import { PAGE_TEMPLATE } from './page-template.ts';
import { describePeriod, describeSeconds, describeSpend, describeTime, longestFirst } from './wording.ts';

export function auditPage(audit: Audit): string {
  const { issues, totals } = audit;
  const figures = {
    Issues: issues.length,
    Circling: issues.filter(({ circling }) => circling).length,
    Progress: totals.progress,
    Motion: totals.motion,
    Spent: describeSpend(totals.spend),
    'Bought no progress': describeSpend(totals.spendWithoutProgress),
  };
  return Mustache.render(PAGE_TEMPLATE, {
    period: describePeriod(audit),
    figures: Object.entries(figures).map(([name, value]) => ({ name, value })),
    times: scaled(longestFirst(totals.secondsInStatus).map(([status, seconds]) => ({ status, seconds }))),
    issues: issues.map(issueView),
  });
}

function issueView(issue: AuditedIssue): object {
  return {
    ...issue,
    link: /^https?:\/\//.test(issue.url) && issue.url,
    spend: describeSpend(issue.spend),
    wasted: describeSpend(issue.spendWithoutProgress),
    stays: scaled(issue.stays),
    moves: issue.moves.map(moveView),
  };
}

function moveView(move: AuditedMove): object {
  const facts = Object.entries(move.evidence ?? {}).map(
    ([field, value]) => `${field}: ${shortIds(JSON.stringify(value))}`,
  );
  return {
    ...move,
    when: describeTime(move.at),
    who: move.by ?? (move.role === 'pawl' ? 'Pawl' : 'someone'),
    facts: facts.join(', '),
    spent: move.spend.turns > 0 ? describeSpend(move.spend) : '',
  };
}

function shortIds(json: string): string {
  return json.replace(/^"([\da-f]{7})[\da-f-]{29,33}"$/, '$1');
}

function scaled(items: { seconds: number }[]): object[] {
  const longest = items.reduce((most, { seconds }) => Math.max(most, seconds), 0.001);
  return items.map((item) => ({
    ...item,
    time: describeSeconds(item.seconds),
    percent: Math.ceil((100 * item.seconds) / longest),
  }));
}
