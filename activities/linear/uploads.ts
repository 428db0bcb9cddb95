import { z } from 'zod';
import { requireSafeForKey } from '../../config/safe-url.ts';
import { isKeyRefused, messageOf } from '../failures.ts';
import type { LinearApi } from './api.ts';

const TIMEOUT_MS = 60_000;

export type Download =
  | { outcome: 'file'; bytes: Buffer; contentType: string }
  | { outcome: 'missing' | 'too_large' }
  /** It may work later. */
  | { outcome: 'unreachable'; cause: string };

/** The files that people put into Linear's editor. They are private, and need the API's key. */
export interface LinearUploads {
  /** The upload that a link names, without its signature or fragment. Null for a link to anywhere else. */
  identify(link: string): URL | null;
  download(url: URL, maxBytes: number, signal: AbortSignal): Promise<Download>;
}

export function createLinearUploads(uploadsUrl: string, linear: LinearApi): LinearUploads {
  requireSafeForKey('linear.uploadsUrl', uploadsUrl);
  const { origin } = new URL(uploadsUrl);
  return {
    identify(link) {
      const url = URL.canParse(link) ? new URL(link) : null;
      return url?.origin === origin && url.pathname !== '/' ? new URL(origin + url.pathname) : null;
    },
    async download({ pathname }, maxBytes, signal) {
      // By the Fetch standard, a redirect to another origin drops the key.
      const get = async (): Promise<Response> =>
        fetch(origin + pathname, {
          headers: { authorization: await linear.authorization() },
          signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
      try {
        const response = await get();
        if (response.status !== 401) return await receive(response, maxBytes);
        await response.body?.cancel();
        // Another workspace's file is refused too. A call to the API renews the token, or finds the key revoked.
        await linear.send('Teams', {}, z.unknown());
        return await receive(await get(), maxBytes);
      } catch (error) {
        if (isKeyRefused(error)) throw error;
        signal.throwIfAborted();
        return { outcome: 'unreachable', cause: messageOf(error) };
      }
    },
  };
}

async function receive({ ok, status, headers, body }: Response, maxBytes: number): Promise<Download> {
  if (!ok || Number(headers.get('content-length')) > maxBytes) {
    await body?.cancel();
    if (ok) return { outcome: 'too_large' };
    const mayPass = status >= 500 || status === 408 || status === 429;
    return mayPass ? { outcome: 'unreachable', cause: `HTTP ${status}` } : { outcome: 'missing' };
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    if ((size += chunk.length) > maxBytes) return { outcome: 'too_large' };
  }
  return { outcome: 'file', bytes: Buffer.concat(chunks), contentType: headers.get('content-type') ?? '' };
}
