import type { ProviderName } from '../../config/agent.ts';
import type { Allowance } from '../../workflows/shared/agent-turn.ts';

/** Where a remote agent works. The branch must exist there already. */
export interface RemoteSite {
  repoUrl: string;
  baseBranch: string;
  branch: string;
  pullRequestUrl: string | null;
}

export interface TurnRequest {
  /** Names the turn for good: a second request with this key is a retry. */
  key: string;
  /** Pawl's own stable id for the conversation. */
  threadId: string;
  /** True when the thread must exist already. If it does not, the outcome is `thread_lost`. */
  resume: boolean;
  task: string;
  subject: string;
  /** What `pawl logs` looks up: an issue's UUID or a run's id. */
  transcriptId: string;
  workspace: { path: string; gitDirs: readonly string[] };
  access: 'read' | 'write';
  /** Variables to pass on besides the allowlist. */
  passEnv: readonly string[];
  /** More paths that the agent may write. */
  caches: readonly string[];
  /** Called only when something must be sent, and after any old process has been ended. */
  prompt(): Promise<string>;
  /** A JSON Schema. The reply is then JSON text, which the caller must still parse. */
  replySchema?: object;
  /** Files outside the workspace that a local agent may read. */
  readable?: readonly string[];
  /** For a new thread only: a thread keeps its provider and model for life. A null model is the provider's own default. */
  provider?: ProviderName;
  model?: string | null;
  /** The remote agent to resume, should this host not know the thread. */
  adopt?: { provider: string; agentId: string };
  /** A remote provider refuses a turn without it. */
  remote?: RemoteSite;
  allowance?: Allowance;
  /** Shortens the deadline of each try. */
  timeoutMs?: number;
  /** Takes short redacted lines on what the agent is doing. They are the agent's words, and untrusted. */
  onActivity?(text: string): void;
}
