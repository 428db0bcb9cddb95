import type { Config } from '../../config/load.ts';
import type { Host } from '../host.ts';
import type { Redactor } from '../secrets/redactor.ts';

/** What the activities of a run work with. One context may serve many runs, so each call names its own. */
export interface RunContext {
  config: Config;
  redactor: Redactor;
  host: Host;
}
