import { InputError } from '../../config/input-error.ts';
import { messageOf } from '../failures.ts';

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

export function createLinearUploads({
  uploadsUrl,
  apiKey,
}: {
  uploadsUrl: string;
  apiKey: string;
}): LinearUploads {
  const { origin, protocol, hostname } = new URL(uploadsUrl);
  if (protocol !== 'https:' && !['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) {
    throw new InputError(
      `linear.uploadsUrl is ${uploadsUrl}, but the key may travel only over https or on loopback.`,
    );
  }
  return {
    identify(link) {
      const url = URL.canParse(link) ? new URL(link) : null;
      return url?.origin === origin && url.pathname !== '/' ? new URL(origin + url.pathname) : null;
    },
    async download({ pathname }, maxBytes, signal) {
      try {
        // By the Fetch standard, a redirect to another origin drops the key.
        const response = await fetch(origin + pathname, {
          headers: { authorization: apiKey },
          signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
        return await receive(response, maxBytes);
      } catch (error) {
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
