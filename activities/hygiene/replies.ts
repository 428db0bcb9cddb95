import { z } from 'zod';
import { openJournal } from '../agents/journal.ts';
import { permanent } from '../failures.ts';

/** One bad proposal must not cost the rest, so each is parsed later, by itself. */
const envelopeSchema = z.object({ proposals: z.array(z.unknown()) });

export async function replyOf(dataDir: string, turnKey: string): Promise<string> {
  const reply = (await openJournal(dataDir).readFinished(turnKey))?.reply ?? null;
  if (reply === null) throw permanent(`An agent's reply is no longer in ${dataDir}. Run the command again.`);
  return reply;
}

/** Models put a code fence or a sentence around their JSON. Null if there is none to find. */
export function proposalsIn(reply: string): unknown[] | null {
  const fenced = /^```\w*\n([^]*)\n```$/m.exec(reply)?.[1] ?? '';
  for (const text of [reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1), fenced]) {
    try {
      return envelopeSchema.parse(JSON.parse(text)).proposals;
    } catch {
      continue;
    }
  }
  return null;
}

export function draftIn(reply: string): string {
  return /^(`{3,})(?:markdown|md)\n([^]*)\n\1$/.exec(reply)?.[2] ?? reply;
}
