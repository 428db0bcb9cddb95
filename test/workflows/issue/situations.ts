import type { IssueFacts, PullRequestFacts } from '../../../workflows/issue/facts.ts';
import { type IssueRecord, newRecord } from '../../../workflows/issue/record.ts';
import type { Claimed, Situation } from '../../../workflows/issue/situation.ts';
import type { Status } from '../../../workflows/issue/status.ts';
import { DEFAULT_WAITS } from '../../../workflows/shared/waits.ts';

export const HEAD = 'a'.repeat(40);
export const OTHER = 'b'.repeat(40);

/** The time of the nth event. */
export const at = (second: number) => new Date(Date.UTC(2030, 0, 1, 0, 0, second)).toISOString();

export function facts(status: Status, changes: Partial<IssueFacts> = {}): IssueFacts {
  return {
    id: '123e4567-e89b-42d3-a456-426614174000',
    key: 'ENG-1',
    title: 'Add coupons',
    url: 'https://linear.app/acme/issue/ENG-1',
    priority: 0,
    updatedAt: at(100),
    status,
    statusName: status,
    span: 'span',
    closed: false,
    inScope: true,
    requiresPlan: false,
    planCommentId: null,
    openBlockers: [],
    repo: { name: 'acme/shop' },
    trail: [],
    movers: [],
    labels: [],
    linkedPullRequests: [],
    record: null,
    policy: {
      installation: 'ours',
      branchPrefix: 'pawl/',
      planApproval: false,
      engineeringReview: true,
      fixAttempts: 3,
      agentReview: false,
      reviewRounds: 2,
      budget: { usd: 50, tokens: 1e8, turns: 50, automaticRevisions: 5, time: 1e7 },
      reposWithSetup: [],
      rules: [],
      waits: { ...DEFAULT_WAITS, checks: 1000, checksPoll: 10, checksGrace: 10, feedback: 10 },
    },
    ...changes,
  };
}

export function pullRequest(changes: Partial<PullRequestFacts> = {}): PullRequestFacts {
  const url = 'https://github.com/acme/shop/pull/1';
  return {
    number: 1,
    url,
    state: 'open',
    head: HEAD,
    commits: 1,
    mergeCommit: null,
    mergedBy: null,
    mergeability: 'ready',
    ...changes,
  };
}

export function unclaimed(status: Status, changes?: Partial<IssueFacts>): Situation {
  return { issue: facts(status, changes), record: null, pullRequest: null, trail: [] };
}

/** Handed off at second 0, and then moved through these statuses, one a second. */
export function handedOff(moves: Status[], record: Partial<IssueRecord> = {}): Claimed {
  return {
    issue: facts(moves.at(-1) ?? 'pmReview'),
    pullRequest: pullRequest(),
    trail: (['pmReview', ...moves] as Status[]).map((status, index) => ({ status, at: at(index + 1) })),
    record: {
      ...newRecord('ours', 'pmReview'),
      repo: 'acme/shop',
      branch: 'pawl/eng-1',
      pullRequest: { number: 1, url: pullRequest().url },
      validated: { sha: HEAD, at: 0 },
      handoffs: [{ sha: HEAD, commentId: 'handoff', at: at(0) }],
      ...record,
    },
  };
}
