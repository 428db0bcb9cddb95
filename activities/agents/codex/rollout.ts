import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonIn } from '../../storage/json.ts';
import { lineReader } from '../../storage/line-reader.ts';

const entrySchema = z.object({
  type: z.string(),
  payload: z.object({
    model: z.string().optional(),
    role: z.string().optional(),
    content: z.unknown().optional(),
  }),
});

export interface RolloutFacts {
  model: string | null;
  /** A prompt with the marker has reached the thread. */
  delivered: boolean;
}

/** Codex's own record of a thread tells what its events do not: the model, and whether a prompt arrived. */
export async function readRollout(
  codexHome: string,
  threadId: string,
  marker: string,
): Promise<RolloutFacts> {
  const facts: RolloutFacts = { model: null, delivered: false };
  const path = await findRollout(join(codexHome, 'sessions'), threadId);
  if (path === undefined) return facts;
  for await (const line of lineReader(path)()) {
    const { type, payload = {} } = entrySchema.safeParse(jsonIn(line)).data ?? {};
    if (type === 'turn_context') facts.model = payload.model ?? facts.model;
    facts.delivered ||= payload.role === 'user' && JSON.stringify(payload).includes(marker);
  }
  return facts;
}

async function findRollout(folder: string, threadId: string): Promise<string | undefined> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  const file = entries.find((entry) => entry.isFile() && entry.name.endsWith(`${threadId}.jsonl`));
  return file && join(file.parentPath, file.name);
}
