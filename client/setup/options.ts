import type { Board } from '../../workflows/issue/status.ts';
import type { AgentFlags } from '../runs/agent-flags.ts';

export interface InitOptions extends Omit<AgentFlags, 'model'> {
  board?: Board;
  team?: string[];
  repo?: string[];
  setup?: string[];
  validate?: string[];
  /** Each is `key=name`. */
  map?: string[];
  webhookUrl?: string;
  linearUrl?: string;
  githubUrl?: string;
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}
