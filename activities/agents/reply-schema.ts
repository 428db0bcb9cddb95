import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Turn } from './provider.ts';

/** Returns the file's path, if the turn has a schema. */
export async function writeReplySchema({ request, folder }: Turn): Promise<string | undefined> {
  if (request.replySchema === undefined) return undefined;
  const path = join(folder, 'reply-schema.json');
  await writeFile(path, JSON.stringify(request.replySchema, null, 2));
  return path;
}
