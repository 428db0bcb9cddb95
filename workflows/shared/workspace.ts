export interface ChangedFile {
  path: string;
  change: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
}

/** What a branch changes against its base, as git tells it. */
export interface Changes {
  head: string;
  /** The commit of the base branch that the head last took in. */
  base: string;
  commits: number;
  fileCount: number;
  /** The first 50 files. */
  files: ChangedFile[];
}

export type PushResult =
  | { outcome: 'pushed' }
  /** The remote branch has commits that the workspace lacks. Pawl never forces a push. */
  | { outcome: 'remote_ahead' }
  | { outcome: 'holds_secret'; secret: string; path: string | null };
