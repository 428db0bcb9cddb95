import { z } from 'zod';
import { jsonIn } from '../../storage/json.ts';
import type { Happening } from '../transcript.ts';

const itemSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({
    type: z.literal('command_execution'),
    command: z.string(),
    aggregated_output: z.string(),
    status: z.string(),
  }),
  z.object({
    type: z.literal('file_change'),
    changes: z.array(z.object({ path: z.string() })),
    status: z.string(),
  }),
]);

const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.uuid() }),
  z.object({ type: z.enum(['turn.started', 'turn.completed']) }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.enum(['item.started', 'item.completed']), item: itemSchema }),
]);

export type CodexEvent = z.infer<typeof eventSchema>;

/** Returns the function that takes Codex's output in pieces, and gives back the whole events that Pawl knows. */
export function eventReader(): (chunk: string) => CodexEvent[] {
  let rest = '';
  return (chunk) => {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    return lines.flatMap((line) => eventSchema.safeParse(jsonIn(line)).data ?? []);
  };
}

export function happeningsOf(event: CodexEvent): Happening[] {
  if (!('item' in event)) return [];
  const { item } = event;
  const ended = event.type === 'item.completed';
  if (item.type === 'agent_message') return ended ? [{ type: 'assistant', text: item.text }] : [];
  const failed = item.status !== 'completed';
  if (item.type === 'command_execution') {
    return ended
      ? [{ type: 'tool_result', failed, text: item.aggregated_output }]
      : [{ type: 'tool_call', tool: 'Shell', text: JSON.stringify({ command: item.command }) }];
  }
  const path = item.changes.map((change) => change.path).join(', ');
  const call: Happening = { type: 'tool_call', tool: 'Edit', text: JSON.stringify({ path }) };
  return ended ? [call, { type: 'tool_result', failed, text: item.status }] : [];
}
