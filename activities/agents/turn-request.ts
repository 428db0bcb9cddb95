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
}
