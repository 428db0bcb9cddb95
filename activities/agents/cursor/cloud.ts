import type { Agent, Run } from '@cursor/sdk';
import { errorCode } from '../../../config/text-file.ts';
import { messageOf } from '../../failures.ts';
import type { Environment } from '../../process/environment.ts';
import { missingPeer } from '../peer.ts';
import type { Spend, TurnEnd } from '../provider.ts';
import { faultOf } from './faults.ts';

/** One cloud agent, which need not exist yet. */
export interface Cloud {
  sdk: typeof Agent;
  apiKey: string;
  agentId: string;
}

export async function loadSdk(env: Environment): Promise<typeof Agent | TurnEnd> {
  // The SDK takes its address only from here, and `.env` is not in the process's environment.
  if (env.CURSOR_BACKEND_URL) process.env.CURSOR_BACKEND_URL = env.CURSOR_BACKEND_URL;
  try {
    return (await import('@cursor/sdk')).Agent;
  } catch (error) {
    if (String(errorCode(error)).endsWith('MODULE_NOT_FOUND')) return missingPeer('cursor', '@cursor/sdk');
    const reason = `Cursor's SDK cannot be loaded on Node ${process.versions.node}: ${messageOf(error)}. It asks for Node 22.13 or later.`;
    return { outcome: 'failed', reason };
  }
}

/** Oldest first. */
export async function runsOf({ sdk, apiKey, agentId }: Cloud): Promise<Run[]> {
  const runs: Run[] = [];
  let cursor: string | undefined;
  do {
    const page = await sdk.listRuns(agentId, { runtime: 'cloud', apiKey, cursor });
    runs.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return runs.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
}

/** A handle's own status also says `error` when only its stream failed. */
export function freshRun({ sdk, apiKey, agentId }: Cloud, runId: string): Promise<Run> {
  return sdk.getRun(runId, { runtime: 'cloud', agentId, apiKey });
}

/** Of the agent's whole life. */
export async function spendOf({ sdk, apiKey, agentId }: Cloud): Promise<Spend> {
  try {
    const { usage, cost } = await sdk.getUsage(agentId, { apiKey });
    return {
      // What a plan includes is charged as 0, and would pass every cap.
      costUsd: cost === undefined ? null : Math.max(cost.rawCostCents, cost.chargedCents) / 100,
      inputTokens: usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
      outputTokens: usage.outputTokens,
    };
  } catch (error) {
    // Not every account may read its usage.
    if (![403, 404].includes(faultOf(error).status ?? 0)) throw error;
    return { costUsd: null, inputTokens: null, outputTokens: null };
  }
}
