import { randomUUID } from 'node:crypto';
import type { ProviderName } from '../../config/agent.ts';
import type { Environment } from '../../config/load.ts';
import { loadSdk } from './cursor/cloud.ts';
import { faultOf, lossOf } from './cursor/faults.ts';
import { messageOf } from '../failures.ts';
import { MODEL_APIS, type ModelApi } from './relay/apis.ts';
import { openUpstream, urlBelow } from './relay/upstream.ts';

/** The variables that may hold each provider's key. The first is the usual one. */
export const AGENT_KEYS: Record<ProviderName, readonly string[]> = {
  claude: MODEL_APIS.anthropic.keys,
  codex: MODEL_APIS.openai.keys,
  cursor: ['CURSOR_API_KEY'],
  command: [],
};

export type KeyVerdict = 'accepted' | 'refused' | { unknown: string };

export function agentKeyName(provider: ProviderName, env: Environment): string | undefined {
  return AGENT_KEYS[provider].find((name) => env[name]?.trim());
}

/** Asks the provider something that costs nothing. `name` is the variable that holds the key. */
export function tryAgentKey(name: string, env: Environment): Promise<KeyVerdict> {
  const key = env[name]?.trim() ?? '';
  if (name === 'CURSOR_API_KEY') return lookUpNobody(key, env);
  if (name === 'CLAUDE_CODE_OAUTH_TOKEN')
    return Promise.resolve({ unknown: 'only a turn can try a login token' });
  const bearer = { authorization: `Bearer ${key}` };
  if (AGENT_KEYS.codex.includes(name)) return listModels(env, MODEL_APIS.openai, '/models', bearer);
  return listModels(env, MODEL_APIS.anthropic, '/v1/models', {
    'anthropic-version': '2023-06-01',
    ...(name === 'ANTHROPIC_API_KEY' ? { 'x-api-key': key } : bearer),
  });
}

/** By the relay's own way, so that it also tries the proxy. */
async function listModels(
  env: Environment,
  api: ModelApi,
  path: string,
  headers: Record<string, string>,
): Promise<KeyVerdict> {
  const base = env[api.urlVariable]?.trim() || api.defaultUrl;
  const upstream = openUpstream(env);
  try {
    const url = urlBelow({ variable: api.urlVariable, url: base }, path);
    const { ok, status, body } = await upstream.fetch(url, { headers, signal: AbortSignal.timeout(15_000) });
    await body?.cancel();
    if (ok) return 'accepted';
    return status === 401
      ? 'refused'
      : { unknown: `${base} answered HTTP ${status} to a request for its models` };
  } catch (error) {
    return { unknown: `${base} did not answer (${messageOf(error)})` };
  } finally {
    await upstream.close();
  }
}

async function lookUpNobody(apiKey: string, env: Environment): Promise<KeyVerdict> {
  const sdk = await loadSdk(env);
  if ('outcome' in sdk) return { unknown: "Cursor's SDK is not there" };
  try {
    await sdk.get(`bc-${randomUUID()}`, { apiKey });
    return 'accepted';
  } catch (error) {
    if (lossOf(error)) return 'accepted';
    return faultOf(error).status === 401 ? 'refused' : { unknown: messageOf(error) };
  }
}
