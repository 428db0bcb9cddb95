import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';
import { errorCode } from '../../config/text-file.ts';
import { TURN_OUTCOMES } from '../../workflows/shared/agent-turn.ts';
import { fileNameFor } from '../storage/stable-id.ts';

const POLL_MS = 200;
const NEWLINE = 0x0a;

const happeningSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('turn_start'),
    task: z.string(),
    subject: z.string(),
    provider: z.string(),
    threadId: z.string(),
    /** An earlier try of this turn was interrupted. */
    retry: z.boolean(),
  }),
  z.object({ type: z.enum(['prompt', 'assistant', 'stderr']), text: z.string() }),
  z.object({ type: z.literal('tool_call'), tool: z.string(), text: z.string() }),
  z.object({ type: z.literal('tool_result'), failed: z.boolean(), text: z.string() }),
  z.object({
    type: z.literal('turn_end'),
    outcome: z.enum([...TURN_OUTCOMES, 'interrupted']),
    text: z.string(),
  }),
]);
const stampSchema = z.object({ version: z.literal(1), at: z.string(), turnKey: z.string() });
const eventSchema = z.intersection(stampSchema, happeningSchema);

export type Happening = z.infer<typeof happeningSchema>;
export type TranscriptEvent = z.infer<typeof eventSchema>;

export function transcriptPath(dataDir: string, transcriptId: string): string {
  return join(dataDir, 'transcripts', `${fileNameFor(transcriptId)}.jsonl`);
}

/** Yields nothing for an unknown id. With `follow` it waits for more, and ends quietly when the signal aborts. */
export async function* readTranscript(
  dataDir: string,
  transcriptId: string,
  { follow = false, signal }: { follow?: boolean; signal?: AbortSignal } = {},
): AsyncIterable<TranscriptEvent> {
  const path = transcriptPath(dataDir, transcriptId);
  let position = 0;
  let rest = Buffer.alloc(0);
  while (!signal?.aborted) {
    for await (const chunk of chunksFrom(path, position)) {
      position += chunk.length;
      const bytes = Buffer.concat([rest, chunk]);
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      rest = bytes.subarray(end);
      for (const line of bytes.toString('utf8', 0, end).split('\n')) yield* parseLine(line, path);
    }
    if (!follow) return;
    await sleep(POLL_MS);
  }
}

async function* chunksFrom(path: string, start: number): AsyncIterable<Buffer> {
  try {
    yield* createReadStream(path, { start });
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}

function parseLine(line: string, path: string): TranscriptEvent[] {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    // A crash can cut a line short.
    return [];
  }
  const event = eventSchema.safeParse(json);
  if (!event.success) throw new InputError(`${path} is damaged, or a newer Pawl wrote it. Upgrade Pawl.`);
  return [event.data];
}
