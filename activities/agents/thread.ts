import type { ProviderName } from '../../config/agent.ts';
import type { ThreadRecord } from './journal.ts';
import { isRemote } from './provider.ts';
import type { TurnRequest } from './turn-request.ts';

/** The thread that a turn runs on. Only one that has had no turn takes the request's or the config's choice. */
export function threadFor(
  stored: ThreadRecord | null,
  request: Pick<TurnRequest, 'adopt' | 'provider' | 'model'>,
  usual: { provider: ProviderName; model?: string },
): ThreadRecord {
  if (stored !== null && stored.turnKeys.length > 0) return stored;
  const { adopt, provider = usual.provider } = request;
  // One provider's model means nothing to another.
  const { model = provider === usual.provider ? usual.model : null } = request;
  const fresh: ThreadRecord = {
    version: 1,
    provider,
    nativeId: null,
    model: model ?? null,
    answeredBy: null,
    spend: { costUsd: 0, inputTokens: 0, outputTokens: 0 },
    turnKeys: [],
  };
  if (adopt === undefined || !isRemote(adopt.provider)) return fresh;
  return { ...fresh, provider: adopt.provider, nativeId: adopt.agentId, model: null };
}

export function exists({ turnKeys, nativeId }: ThreadRecord): boolean {
  return turnKeys.length > 0 || nativeId !== null;
}
