import { loadConfig } from '../config/load.ts';
import { cancelIssue } from './issues/cancel.ts';
import { findIssue, type IssueStatus, listIssues } from './issues/reports.ts';
import { type Started, startIssues } from './issues/start.ts';
import { openTemporal } from './temporal.ts';

export { InputError } from '../config/input-error.ts';
export type { PlanEvent } from '../workflows/plan/events.ts';
export type { PlanResult } from '../workflows/plan/result.ts';
export type { Usage } from '../workflows/shared/agent-turn.ts';
export { executePlan, type ExecutePlanOptions } from './plan/library.ts';
export type { IssueStatus, Started };

/** What `pawl start`, `status` and `cancel` do, for a program. */
export interface Pawl {
  issues(): Promise<IssueStatus[]>;
  /** Null if Pawl never had the issue. */
  issue(key: string): Promise<IssueStatus | null>;
  start(key: string, options?: { dryRun?: boolean; takeOver?: boolean }): Promise<Started>;
  cancel(key: string): Promise<IssueStatus>;
  close(): Promise<void>;
}

/** Connects to the Pawl that runs with this config file. */
export async function connect({ config: path = './pawl.yaml' }: { config?: string } = {}): Promise<Pawl> {
  const config = await loadConfig(path);
  const temporal = await openTemporal(config);
  return {
    issues: () => listIssues(temporal),
    issue: (key) => findIssue(temporal, key),
    start: async (key, options = {}) => (await startIssues(config, key, options))[0] as Started,
    cancel: (key) => cancelIssue(temporal, key),
    close: () => temporal.client.connection.close(),
  };
}
