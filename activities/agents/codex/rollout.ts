import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonIn } from '../../storage/json.ts';
import { lineReader } from '../../storage/line-reader.ts';

const tokensSchema = z.object({ input_tokens: z.number(), output_tokens: z.number() });

const entrySchema = z.object({
  type: z.string(),
  payload: z.object({
    model: z.string().optional(),
    role: z.string().optional(),
    content: z.unknown().optional(),
    thread_token_usage: tokensSchema.optional(),
  }),
});

export interface RolloutFacts {
  model: string | null;
  /** Of the whole thread. */
  tokens: z.infer<typeof tokensSchema> | null;
  /** A prompt with the marker has reached the thread. */
  delivered: boolean;
}

/**
 * Codex's own record of a thread tells what its events do not: the model, the tokens in mid-turn, and whether
 * a prompt arrived. Returns the function that reads on from where it last stopped.
 */
export function rolloutReader(
  codexHome: string,
  marker: string,
): (threadId: string) => Promise<RolloutFacts> {
  const facts: RolloutFacts = { model: null, tokens: null, delivered: false };
  let newLines: ReturnType<typeof lineReader> | undefined;

  return async (threadId) => {
    if (newLines === undefined) {
      const path = await findRollout(join(codexHome, 'sessions'), threadId);
      if (path === undefined) return facts;
      newLines = lineReader(path);
    }
    for await (const line of newLines()) {
      const { type, payload = {} } = entrySchema.safeParse(jsonIn(line)).data ?? {};
      if (type === 'turn_context') facts.model = payload.model ?? facts.model;
      facts.tokens = payload.thread_token_usage ?? facts.tokens;
      facts.delivered ||= payload.role === 'user' && JSON.stringify(payload).includes(marker);
    }
    return facts;
  };
}

async function findRollout(folder: string, threadId: string): Promise<string | undefined> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  const file = entries.find((entry) => entry.isFile() && entry.name.endsWith(`${threadId}.jsonl`));
  return file && join(file.parentPath, file.name);
}
