import { proxyActivities } from '@temporalio/workflow';
import { serviceOptions } from '../../shared/activity-options.ts';
import type { IssueFacts } from '../facts.ts';
import type { Line, SessionActivities } from './activities.ts';
import { Errands } from './errands.ts';

/** The workflow cannot end while a line is unsaid, and a late one is of little use. */
const PATIENCE_MS = 30 * 60_000;

/** Says lines in order. Nothing waits for it, so a line that Linear refuses or delays holds up no work. */
export class Voice {
  readonly #errands = new Errands('Could not write in the agent session');

  get isIdle(): boolean {
    return this.#errands.isIdle;
  }

  say(sessionId: string, { id, key, title, url, policy }: IssueFacts, line: Line): void {
    const waits = { ...policy.waits, outage: Math.min(policy.waits.outage, PATIENCE_MS) };
    const options = serviceOptions(waits, `Say in the session: ${line.saying.kind}`);
    // The next line overtakes one about progress, so that is not tried again.
    const retry = line.saying.kind === 'working' ? { maximumAttempts: 1 } : options.retry;
    const { ensureSaid } = proxyActivities<SessionActivities>({ ...options, retry });
    this.#errands.add(() => ensureSaid({ ...line, sessionId, issue: { id, key, title, url } }));
  }
}
