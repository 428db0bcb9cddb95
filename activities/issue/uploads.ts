import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startOf } from '../agents/excerpt.ts';
import { transient } from '../failures.ts';
import type { LinearUploads } from '../linear/uploads.ts';
import { linksIn } from '../markdown/links.ts';
import { fileNameFor, sha256 } from '../storage/stable-id.ts';

const MAX_FILES = 20;
const MAX_MEGABYTES = 20;
/** Past this many, the prompt only counts them. */
const MAX_NAMED = 60;

/** A pasted image has no name, and an agent's tools know a picture by its extension. */
const EXTENSIONS = new Map([
  ['image/png', '.png'],
  ['image/jpeg', '.jpg'],
  ['image/gif', '.gif'],
  ['image/webp', '.webp'],
  ['image/svg+xml', '.svg'],
  ['application/pdf', '.pdf'],
]);

type Whereabouts = { path: string } | { problem: string };
type Wanted = { url: URL; name: string };

/** What a prompt says of the uploads. */
export interface UploadsView {
  files: ({ name: string; url: string } & Whereabouts)[];
  unnamed: number;
}

export interface UploadsOrder {
  /** The texts that the prompt holds. The first ones' files come first. */
  texts: readonly string[];
  /** Null for an agent that works elsewhere. */
  folder: string | null;
  /** Whether to throw `transient` for a file that may come later, or to go on without it. */
  patient: boolean;
  signal: AbortSignal;
}

export function uploadsFolder(dataDir: string, issueId: string): string {
  return join(dataDir, 'uploads', fileNameFor(issueId));
}

/** Makes the folder hold the files that the texts link to, and no others. Null if there are none. */
export async function gatherUploads(
  uploads: LinearUploads,
  order: UploadsOrder,
): Promise<UploadsView | null> {
  const { folder } = order;
  const wanted = uploadsIn(uploads, order.texts);
  if (folder !== null) await removeAllBut(folder, wanted.slice(0, MAX_FILES));
  const locate = async (upload: Wanted, index: number): Promise<Whereabouts> => {
    if (folder === null) return { problem: 'files cannot be handed to an agent in the cloud' };
    if (index >= MAX_FILES) return { problem: `only ${MAX_FILES} files are fetched` };
    return ensureFile(uploads, upload, folder, order);
  };
  const files: UploadsView['files'] = [];
  for (const [index, upload] of wanted.slice(0, MAX_NAMED).entries())
    files.push({ name: upload.name, url: upload.url.href, ...(await locate(upload, index)) });
  return files.length === 0 ? null : { files, unnamed: wanted.length - files.length };
}

function uploadsIn(uploads: LinearUploads, texts: readonly string[]): Wanted[] {
  const found = new Map<string, Wanted>();
  for (const link of texts.filter((text) => text.includes('://')).flatMap(linksIn)) {
    const url = uploads.identify(link.url);
    if (url === null || found.has(url.href)) continue;
    const name = link.label.replaceAll(/\s+/g, ' ').trim() || (url.pathname.split('/').at(-1) ?? '');
    found.set(url.href, { url, name: startOf(name, 100) });
  }
  return [...found.values()];
}

async function removeAllBut(folder: string, kept: readonly Wanted[]): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const file of await readdir(folder)) {
    if (!kept.some((upload) => file.startsWith(prefixOf(upload))))
      await rm(join(folder, file), { recursive: true, force: true });
  }
}

/** An upload never changes, so one that is there is not fetched again. */
async function ensureFile(
  uploads: LinearUploads,
  upload: Wanted,
  folder: string,
  { patient, signal }: UploadsOrder,
): Promise<Whereabouts> {
  const present = (await readdir(folder)).find((file) => file.startsWith(prefixOf(upload)));
  if (present !== undefined) return { path: join(folder, present) };

  const download = await uploads.download(upload.url, MAX_MEGABYTES * 1e6, signal);
  switch (download.outcome) {
    case 'missing':
      return { problem: 'it is missing, or Linear refused it' };
    case 'too_large':
      return { problem: `it is larger than ${MAX_MEGABYTES} MB` };
    case 'unreachable':
      if (patient) throw transient(`Linear did not send an uploaded file: ${download.cause}`);
      return { problem: `Linear did not send it (${download.cause})` };
    case 'file': {
      const path = join(folder, prefixOf(upload) + safeName(upload.name, download.contentType));
      await writeFile(join(folder, 'partial'), download.bytes, { mode: 0o600 });
      await rename(join(folder, 'partial'), path);
      return { path };
    }
  }
}

function prefixOf({ url }: Wanted): string {
  return `${sha256(url.pathname).slice(0, 12)}-`;
}

function safeName(name: string, contentType: string): string {
  const safe = name.replaceAll(/[^\w.-]+/g, '_').slice(-60);
  const extension = EXTENSIONS.get(contentType.split(';')[0]?.trim().toLowerCase() ?? '') ?? '';
  return safe.toLowerCase().endsWith(extension) ? safe : safe + extension;
}
