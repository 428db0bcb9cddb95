import type { Fields } from '../lifecycle/predicate.ts';
import { covers, judgeApproval } from './approval.ts';
import { spendOf } from './record.ts';
import type { Claimed } from './situation.ts';

/** What holds for this very move alone: the id of the comment that was written for it, why Pawl asks for a revision, or where production has the change. */
export type CommentEvidence = Partial<
  Record<
    'plan_comment' | 'closing_comment' | 'blocked_comment' | 'revision_cause' | 'production_commit',
    string
  >
>;

/** Each costs a call to GitHub, so it is read only when a team's rule names it. */
export const GITHUB_FIELDS = [
  'changed_lines',
  'changed_files',
  'github_approvals',
  'changes_requested',
  'checks_passed',
  'preview_url',
] as const;

export const PRIORITIES = ['none', 'urgent', 'high', 'medium', 'low'];

/** The fields that the lifecycle's predicates read. Each comes from Linear, GitHub, git or a command; none from an agent. */
export function evidenceOf(situation: Claimed, comment: CommentEvidence = {}): Fields {
  const { issue, record, pullRequest } = situation;
  const approved = judgeApproval(situation).approval?.sha ?? null;
  return {
    labels: issue.labels.map((label) => label.toLowerCase()),
    priority: PRIORITIES[issue.priority] ?? 'none',
    repo: record.repo,
    attempt: record.attempt,
    spend_usd: spendOf(record).costUsd,
    open_blockers: issue.openBlockers.length,
    requires_plan: issue.requiresPlan,
    plan_comment: issue.planCommentId,
    pr_state: pullRequest?.state ?? null,
    pr_commits: pullRequest?.commits ?? null,
    pr_head: pullRequest?.head ?? null,
    validated_sha: record.validated?.sha ?? null,
    handoff_sha: record.handoffs.at(-1)?.sha ?? null,
    approved_sha:
      approved !== null && pullRequest && covers(record, pullRequest.head) ? pullRequest.head : approved,
    feedback_points: record.revision ? record.revision.ids.length + record.revision.checks.length : 0,
    merge_commit: pullRequest?.mergeCommit ?? null,
    ...comment,
  };
}
