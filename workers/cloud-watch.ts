import type { Client } from '@temporalio/client';
import { endOpenRun, type OpenRun, openRunsIn } from '../activities/agents/cursor/open-runs.ts';
import { messageOf } from '../activities/failures.ts';
import { workOf } from '../activities/housekeeping/issue-work.ts';
import type { Config } from '../config/load.ts';
import type { WorkspaceActivities } from '../workflows/issue/activities.ts';
import type { Logger } from './logger.ts';
import { repeat } from './repeat.ts';

const TURNS: readonly string[] = [
  'runPlanner',
  'runBuilder',
  'runReviewer',
] satisfies (keyof WorkspaceActivities)[];
/** A workflow that moves to another host, or starts anew, asks for no turn for a moment. */
const LOOKS_OF_GRACE = 4;

/**
 * A cloud run outlives its worker, and the turn's retry follows it. Where the issue was stopped or held meanwhile
 * there is no retry, so this cancels the run. Returns the way to stop.
 */
export function watchCloudRuns(config: () => Config, client: Client, log: Logger): () => Promise<void> {
  const open = openRunsIn(config().dataDir);
  const unwanted = new Map<string, number>();

  async function look(run: OpenRun): Promise<void> {
    const name = `${run.agentId} ${run.index}`;
    const looks = (await hasTurn(client, run.issueId)) ? 0 : (unwanted.get(name) ?? 0) + 1;
    if (looks === 0) unwanted.delete(name);
    else unwanted.set(name, looks);
    if (looks < LOOKS_OF_GRACE) return;
    if (await endOpenRun(run, config().env))
      log.info({ agent: run.agentId }, 'Cancelled a Cursor run that no turn waits for.');
    await open.remove(run);
    unwanted.delete(name);
  }

  const warn = (error: unknown): void =>
    log.warn({ cause: messageOf(error) }, 'Could not check for a Cursor run that was left going.');
  const stop = repeat(config().waits.heartbeat, async () => {
    await open.list().then((runs) => Promise.all(runs.map((run) => look(run).catch(warn))), warn);
  });
  // A look that Cursor keeps waiting is not waited for: the next start looks again.
  return async () => void stop();
}

async function hasTurn(client: Client, issueId: string): Promise<boolean> {
  return (await workOf(client, issueId)).activities.some((name) => TURNS.includes(name));
}
