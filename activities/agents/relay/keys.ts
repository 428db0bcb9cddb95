import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Environment } from '../../process/environment.ts';
import { MODEL_APIS, MODEL_KEYS, type ModelApi } from './apis.ts';
import { Refusal } from './guard.ts';

const KEY_HEADERS = ['x-api-key', 'authorization'] as const;
const PLACEHOLDER = 'pawl-placeholder';

/** A key that an agent may spend for one try, but not see. */
export interface LentKey {
  api: ModelApi;
  /** The relay serves the API below this path. */
  mount: string;
  variable: string;
  /** The provider's own, or one that `env` names for all that the agent runs. */
  use: 'own' | 'passed';
  placeholder: string;
  value: string;
  /** The variable that names where the key may go, its value or default, and the headers that go along. */
  upstream: { variable: string; url: string; headers: Record<string, string> };
}

export function lendKeys(env: Environment, own: ModelApi | undefined, passEnv: readonly string[]): LentKey[] {
  return Object.entries<ModelApi>(MODEL_APIS).flatMap(([name, api]) => {
    const named = passEnv.find((variable) => variable === api.headersVariable);
    const headers = headersIn((named && env[named]) ?? '');
    const lend = (use: LentKey['use'], variable: string, urlVariable: string): LentKey[] => {
      const value = env[variable]?.trim();
      if (!value) return [];
      const placeholder = `${PLACEHOLDER}-${randomBytes(16).toString('hex')}`;
      const upstream = { variable: urlVariable, url: env[urlVariable]?.trim() || api.defaultUrl, headers };
      return [{ api, mount: `/${name}`, variable, use, placeholder, value, upstream }];
    };
    const other = api.otherUrlVariable;
    const passedUrl = passEnv.includes(other) && env[other] ? other : api.urlVariable;
    return api.keys.flatMap((variable) => [
      ...(api === own ? lend('own', variable, api.urlVariable) : []),
      ...(passEnv.includes(variable) ? lend('passed', variable, passedUrl) : []),
    ]);
  });
}

function headersIn(text: string): Record<string, string> {
  const lines = [...text.matchAll(/^ *([\w-]+) *:(.*)$/gm)];
  return Object.fromEntries(lines.map(([, name = '', value = '']) => [name.toLowerCase(), value.trim()]));
}

/**
 * For `setup`, `validate` and hooks, which run the branch's code and have no relay. A key that is set stays set, since
 * some programs do not start without one.
 */
export function withoutModelKeys(env: Environment): Environment {
  const set = MODEL_KEYS.filter((name) => env[name]);
  return { ...env, ...Object.fromEntries(set.map((name) => [name, PLACEHOLDER])) };
}

/** What a process needs to use these keys through the relay at `origin`. */
export function variablesFor(keys: readonly LentKey[], origin: string): Record<string, string> {
  return Object.fromEntries(
    keys.flatMap(({ api, mount, variable, use, placeholder }) => [
      [variable, placeholder],
      [api.urlVariable, origin + mount],
      ...(use === 'passed' ? [[api.otherUrlVariable, origin + mount]] : []),
    ]),
  );
}

/**
 * Puts each key where the request has its placeholder, so the agent's own choice of header stands. Any other key is
 * refused: with a stranger's, the code would land in the stranger's account.
 */
export function exchangeKeys(
  keys: readonly LentKey[],
  path: string,
  sent: IncomingHttpHeaders,
): { key: LentKey; headers: Record<string, string> } {
  const refusal = new Refusal(401, 'Only the placeholder that this turn was given is a key here.');
  const found = KEY_HEADERS.flatMap((header) => {
    const text = sent[header];
    if (typeof text !== 'string' || text === '') return [];
    const key = keys.find(
      ({ mount, placeholder }) =>
        path.startsWith(`${mount}/`) && text.replace(/^Bearer /i, '') === placeholder,
    );
    if (key === undefined) throw refusal;
    return [{ key, header, text: text.replace(key.placeholder, () => key.value) }];
  });
  const key = found[0]?.key;
  if (key === undefined || found.some((other) => other.key.upstream.url !== key.upstream.url)) throw refusal;
  return { key, headers: Object.fromEntries(found.map(({ header, text }) => [header, text])) };
}
