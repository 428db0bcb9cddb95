import { join } from 'node:path';
import { z } from 'zod';
import { TURN_OUTCOMES } from '../../workflows/shared/agent-turn.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';

const spendSchema = z.object({
  costUsd: z.number().nullable(),
  inputTokens: z.number().nullable(),
  outputTokens: z.number().nullable(),
  unpriced: z.string().optional(),
});

const threadSchema = z.object({
  version: z.literal(1),
  provider: z.string(),
  nativeId: z.string().nullable(),
  model: z.string().nullable(),
  answeredBy: z.string().nullable(),
  spend: spendSchema,
  lastRun: z.object({ turnKey: z.string(), id: z.string() }).optional(),
  /** Every turn that began. One that is listed here and has not finished was interrupted. */
  turnKeys: z.array(z.string()),
});

const finishedTurnSchema = z.object({
  version: z.literal(1),
  result: z.object({
    outcome: z.enum(TURN_OUTCOMES),
    agentId: z.string().optional(),
    runId: z.string().optional(),
    summary: z.string(),
    lastWords: z.string().optional(),
    answer: z.string().optional(),
    provider: z.string(),
    model: z.string().nullable(),
    threadUsage: spendSchema.extend({ turns: z.int() }),
  }),
  reply: z.string().nullable(),
});

export type ThreadRecord = z.infer<typeof threadSchema>;
export type FinishedTurn = z.infer<typeof finishedTurnSchema>;

/** What a retry reads first, because a provider does not repeat a reply. */
export interface Journal {
  threadFolder(threadId: string): string;
  readThread(threadId: string): Promise<ThreadRecord | null>;
  writeThread(threadId: string, thread: ThreadRecord): Promise<void>;
  readFinished(turnKey: string): Promise<FinishedTurn | null>;
  writeFinished(turnKey: string, turn: FinishedTurn): Promise<void>;
}

export function openJournal(dataDir: string): Journal {
  const threadFolder = (id: string): string => join(dataDir, 'agents', 'threads', fileNameFor(id));
  const threadPath = (id: string): string => join(threadFolder(id), 'thread.json');
  const turnPath = (key: string): string => join(dataDir, 'agents', 'turns', `${fileNameFor(key)}.json`);
  return {
    threadFolder,
    readThread: (id) => readStored(threadPath(id), threadSchema),
    writeThread: (id, thread) => writeStored(threadPath(id), thread),
    readFinished: (key) => readStored(turnPath(key), finishedTurnSchema),
    writeFinished: (key, turn) => writeStored(turnPath(key), turn),
  };
}
