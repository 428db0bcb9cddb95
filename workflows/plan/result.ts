import type { PlanStatus, TaskStatus } from './schedule.ts';

/** A verified file in the workspace, as code measured it. */
export interface Artifact {
  path: string;
  bytes: number;
  sha256: string;
}

/** What one file was checked by, besides its being there and its size. */
export interface FileCheck {
  path: string;
  syntax: 'passed' | 'not checked';
  commands: string[];
}

export interface TaskResult {
  id: string;
  status: TaskStatus;
  /** The agent's last reply. For a failed task it is the fallback result. */
  output: string | null;
  failure: string | null;
  artifacts: Artifact[];
  checks: FileCheck[];
}

export interface PlanResult {
  version: 1;
  status: PlanStatus;
  tasks: TaskResult[];
  /** A file that several tasks wrote counts once, as it stands at the end. */
  file_count: number;
  total_size: number;
  /** Null for a plan that only gives text. */
  workspace: { path: string; created: boolean } | null;
  /** The tasks' own folders, if they were kept. */
  scratch: string | null;
}
