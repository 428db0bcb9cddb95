/** One way in which a change made its own tests easier to pass. */
export interface Weakening {
  kind: 'test_deleted' | 'test_skipped' | 'tests_narrowed' | 'assertions_removed' | 'runner_changed';
  path: string;
  /** A sentence for a person or an agent. Redacted, at most 300 characters. */
  detail: string;
}
