import { randomUUID } from 'node:crypto';
import type { Gate, Refusals } from '../control/gate.ts';
import { json, type Handler, type Reply, type Request } from '../http.ts';
import { succeeded, type Session } from './queries.ts';
import type { Accounts } from './seed.ts';
import type { View } from './views.ts';

interface Upload {
  contentType: string;
  size: number;
  signature: string;
  /** Null until the file is put. */
  bytes: Buffer | null;
}

type Announcement = { contentType: string; filename: string; size: number };

const refusal = (status: number, message: string): Reply => json(status, { error: message });

const REFUSALS: Refusals = {
  rateLimit: () => refusal(429, 'Too many requests'),
  serverError: () => refusal(503, 'Service unavailable'),
  permanentError: () => refusal(403, 'Forbidden'),
};

/** Linear's file storage, on a host of its own. A file is put at a signed URL, and read with an API key. */
export class Uploads {
  readonly #url: string;
  readonly #byPath = new Map<string, Upload>();

  constructor(url: string) {
    this.#url = url;
  }

  mutations({ store }: Session): View {
    return {
      fileUpload: ({ contentType, filename, size }: Announcement) => {
        const path = `/${randomUUID()}/${randomUUID()}`;
        const signature = randomUUID();
        this.#byPath.set(path, { contentType, size, signature, bytes: null });
        const assetUrl = this.#url + path;
        const uploadUrl = `${assetUrl}?signature=${signature}`;
        return succeeded(store, {
          uploadFile: { assetUrl, uploadUrl, contentType, filename, size, headers: [] },
        });
      },
    };
  }

  handler(accounts: Accounts, gate: Gate): Handler {
    return async (request) => {
      const { method, url, headers, body } = request;
      if (method === 'PUT') return this.#put(request);
      if (method !== 'GET') return refusal(405, 'Only GET and PUT are answered.');
      const account = accounts.get(headers.authorization ?? '');
      if (!account) return refusal(401, 'Authentication required');
      const get = async (): Promise<Reply> => this.#get(url.pathname);
      const call = { service: 'linear', operation: 'download', write: false, body } as const;
      return account.isPawl
        ? gate.pass({ ...call, subjects: [this.#url + url.pathname] }, REFUSALS, get)
        : get();
    };
  }

  #put({ url, body }: Request): Reply {
    const upload = this.#byPath.get(url.pathname);
    if (upload?.signature !== url.searchParams.get('signature'))
      return refusal(403, 'The signature is wrong.');
    if (upload.size !== body.length) return refusal(400, 'The size is not the one that was announced.');
    upload.bytes = body;
    return { status: 200, headers: {}, body: '' };
  }

  #get(path: string): Reply {
    const upload = this.#byPath.get(path);
    if (!upload?.bytes) return refusal(404, 'Not found');
    return { status: 200, headers: { 'content-type': upload.contentType }, body: upload.bytes };
  }
}
