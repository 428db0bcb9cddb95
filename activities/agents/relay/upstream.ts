import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';
import type { RequestInit, Response } from 'undici';
import { permanent } from '../../failures.ts';
import type { Environment } from '../../process/environment.ts';

export interface Upstream {
  /** Follows no redirect, which would take the key along. */
  fetch(url: URL, init: RequestInit): Promise<Response>;
  close(): Promise<void>;
}

/** The way to the model: through the company's proxy and with its certificates, where the variables name any. */
export async function openUpstream(env: Environment): Promise<Upstream> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const read = (name: string): string => env[name.toLowerCase()] || env[name] || '';
  // ALL_PROXY often names a SOCKS proxy, which is meant for other programs.
  const fallback = /^http/i.test(read('ALL_PROXY')) ? read('ALL_PROXY') : '';
  const proxy = (name: string): string => proxyUrl(name, read(name) || fallback);
  const files = [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE].flatMap((path) => path || []);
  // Node too goes on without a file that it cannot read.
  const extra = await Promise.all(files.map((path) => readFile(path, 'utf8').catch(() => '')));
  const noProxy = read('NO_PROXY');
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxy('HTTP_PROXY'),
    httpsProxy: proxy('HTTPS_PROXY'),
    noProxy: noProxy === '*' ? noProxy : `${noProxy},localhost,127.0.0.1,[::1]`,
    ...(files.length > 0 && { connect: { ca: [...rootCertificates, ...extra] } }),
    // A model may think for long, and the turn has limits of its own.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return {
    fetch: (url, init) => fetch(url, { ...init, dispatcher, redirect: 'manual' }),
    close: () => dispatcher.destroy(),
  };
}

function proxyUrl(name: string, address: string): string {
  if (address === '') return '';
  const url = address.includes('://') ? address : `http://${address}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return url;
  throw permanent(
    `${name} must be an http or https URL, for Pawl to reach the model. Correct it, and restart Pawl.`,
  );
}
