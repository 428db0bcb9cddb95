import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { InputError } from '../../../config/input-error.ts';
import { readTextFile } from '../../../config/text-file.ts';
import { isWithin, targetOf, trace } from '../../process/real-path.ts';
import { type Report, reportSchema } from './schema.ts';
import { reportText } from './wording.ts';

export const STORE_FOLDER = '.dochygiene';
const PAIR = ['report.json', 'report.md'];
const MAX_BYTES = 256 * 1024 * 1024;

const stampsSchema = z.object({
  version: z.literal(1),
  last_check: z.iso.datetime().nullable().default(null),
  last_clean: z.iso.datetime().nullable().default(null),
});

export type Stamps = z.infer<typeof stampsSchema>;

/** A place in the store. A repo could ship the store as a symlink, to have Pawl write somewhere else. */
export function storePath(root: string, ...names: string[]): string {
  const path = join(root, STORE_FOLDER, ...names);
  if (isWithin(trace(path).real, join(root, STORE_FOLDER))) return path;
  throw new InputError(`${path} leads out of ${STORE_FOLDER} through a symlink. Remove the link.`);
}

export function readReport(root: string): Promise<Report | null> {
  return readFromStore(storePath(root, 'report.json'), reportSchema);
}

export async function readStamps(root: string): Promise<Stamps> {
  return (
    (await readFromStore(storePath(root, 'state.json'), stampsSchema)) ?? stampsSchema.parse({ version: 1 })
  );
}

export async function stamp(root: string, change: Partial<Stamps>): Promise<void> {
  const earlier = await readStamps(root).catch(() => stampsSchema.parse({ version: 1 }));
  await writeFileAtomic(storePath(root, 'state.json'), json({ ...earlier, ...change }));
}

/**
 * No file system replaces two files at once. So each pair gets a folder of its own, both names lead through
 * the symlink `current`, and one rename turns that. The caller holds the folder's lock.
 */
export async function publish(root: string, report: Report): Promise<void> {
  const edition = `edition-${randomUUID()}`;
  await mkdir(storePath(root, edition), { recursive: true });
  await writeFileAtomic(storePath(root, '.gitignore'), '*\n');
  await writeFileAtomic(storePath(root, edition, 'report.json'), json(report));
  await writeFileAtomic(storePath(root, edition, 'report.md'), reportText(report));

  const linkPair = async (names: string[]): Promise<void> => {
    for (const name of names) await link(root, name, join('current', name));
  };
  await linkPair(PAIR.filter((name) => !existsSync(storePath(root, name))));
  await link(root, 'current', edition);
  // An editor may have saved a plain file in a link's place.
  await linkPair(PAIR);
  await stamp(root, { last_check: report.scan.scanned_at });

  const stale = (await readdir(storePath(root))).filter(
    (name) => name.startsWith('edition-') && name !== edition,
  );
  await Promise.all(stale.map((name) => rm(join(storePath(root), name), { recursive: true, force: true })));
}

async function link(root: string, name: string, target: string): Promise<void> {
  const [path, next] = [join(storePath(root), name), join(storePath(root), 'next')];
  if (targetOf(path) === target) return;
  await rm(next, { force: true });
  await symlink(target, next);
  // A copy of the repo that followed symlinks has a real folder here, which no rename replaces.
  if (name === 'current' && targetOf(path) === null) await rm(path, { recursive: true, force: true });
  await rename(next, path);
}

/** People can reach these files, so damage is bad input and not a fault of Pawl's. */
export async function readFromStore<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
  const text = await readTextFile(path, MAX_BYTES);
  try {
    return text === null ? null : schema.parse(JSON.parse(text));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const cause = issue ? `${issue.path.join('.')}: ${issue.message}` : 'it is not JSON';
    throw new InputError(
      `${path} is damaged, or a newer Pawl wrote it (${cause}). Run \`pawl hygiene check\` again.`,
    );
  }
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
