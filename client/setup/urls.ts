import { requireSafeForKey } from '../../config/safe-url.ts';
import { InputError } from '../../config/input-error.ts';
import { httpUrl } from '../../config/values.ts';
import type { Draft } from './draft.ts';
import type { InitOptions } from './options.ts';

export function setApiUrls(draft: Draft, { linearUrl, githubUrl }: InitOptions): void {
  for (const [service, given] of [
    ['linear', linearUrl],
    ['github', githubUrl],
  ] as const) {
    if (given === undefined) continue;
    const url = httpUrl.safeParse(given).data;
    if (url === undefined)
      throw new InputError(`--${service}-url ${given} must be a URL that starts with https://.`);
    requireSafeForKey(`--${service}-url`, url);
    if (url !== draft.config[service].apiUrl) draft.set([service, 'apiUrl'], url);
  }
}

export function publicUrlFault(given: string): string | undefined {
  const url = URL.canParse(given) ? new URL(given) : null;
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && url.hostname === '127.0.0.1');
  return isSafe && !url.search && !url.hash
    ? undefined
    : 'It must be a URL such as https://pawl.example.com.';
}

/** People also paste the URL of one of the two routes. */
export function publicUrl(given: string): string {
  const fault = publicUrlFault(given);
  if (fault) throw new InputError(`--webhook-url is ${given}. ${fault}`);
  return new URL(given).href.replace(/(\/webhooks(\/linear|\/github)?)?\/*$/, '');
}
