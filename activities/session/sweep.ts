import { log } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { Hint } from '../../workflows/issue/messages.ts';
import { isPermanent, messageOf } from '../failures.ts';
import type { Services } from '../issue/context.ts';
import { wake } from '../issue/wake.ts';
import { ensureActivity, listAsked } from '../linear/sessions.ts';
import type { Told } from '../reconcile/told.ts';
import { NO_ISSUE } from './wording.ts';

/** How far the first pass looks back. An ask that has its answer is not acted on again. */
const FIRST_LOOK_MS = 60 * 60_000;

/** Finds the delegations, mentions and prompts whose webhooks did not come. Only an app has any. */
export async function sweepSessions(
  { linear }: Services,
  client: Client,
  told: Told,
  since: string | null,
): Promise<void> {
  if (linear.identity !== 'app') return;
  const start = since ?? new Date(linear.now() - FIRST_LOOK_MS).toISOString();
  try {
    for (const { askId, session } of await listAsked(linear, start)) {
      const { id: sessionId, issue } = session;
      const hint: Hint = { about: 'session', sessionId, askId };
      await told.once(askId, hint, () =>
        issue
          ? wake(client, { id: issue.id, key: issue.identifier }, hint)
          : ensureActivity(linear, { sessionId, key: askId, content: NO_ISSUE }),
      );
    }
  } catch (error) {
    // An app that may not have sessions must still get its issues by their moves.
    if (!isPermanent(error)) throw error;
    log.warn('Could not look for agent sessions', { cause: messageOf(error) });
  }
}
