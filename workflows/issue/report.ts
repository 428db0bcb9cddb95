import type { Usage } from '../shared/agent-turn.ts';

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
