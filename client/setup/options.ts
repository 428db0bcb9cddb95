import type { BoardKind } from '../../activities/linear/directory.ts';
import type { AgentFlags } from '../runs/agent-flags.ts';

export interface InitOptions extends Omit<AgentFlags, 'model'> {
  board?: BoardKind;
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
