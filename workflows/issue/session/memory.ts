import type { Notice } from '../activities.ts';
import type { IssueRecord } from '../record.ts';
import type { Ask } from './activities.ts';

export interface SessionMemory {
  /** Fresher than the record's, which it joins with the next piece of work. */
  current: IssueRecord['session'];
  /** The ids of the latest asks that were acted on. */
  heard: string[];
  /** A message that came while the Builder worked, and that it may not have had. */
  owed: { sessionId: string; ask: Ask } | null;
  /** Why Pawl last blocked the issue. */
  blocked: Extract<Notice, { kind: 'blocked' }> | null;
  /** The key of the last line about the issue's state. */
  said: string | null;
  /** A stay that an ask ended or stopped. Its waits go untold. */
  mutedIn: string | null;
  /** The order to stop came from a session, which has an answer of its own. */
  isStopping: boolean;
}

export function freshSessionMemory(): SessionMemory {
  return {
    current: null,
    heard: [],
    owed: null,
    blocked: null,
    said: null,
    mutedIn: null,
    isStopping: false,
  };
}

/** The session in which the issue's progress shows. */
export function sessionOf(memory: {
  sessions: SessionMemory;
  record: IssueRecord | null;
}): IssueRecord['session'] {
  return memory.sessions.current ?? memory.record?.session ?? null;
}
