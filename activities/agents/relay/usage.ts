import { z } from 'zod';

/** `input` is all that the model read, so it includes what was read from the cache and written to it. */
export interface Tokens {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, and costs more. */
  longCacheWrite: number;
  output: number;
}

export const NO_TOKENS: Tokens = { input: 0, cachedInput: 0, cacheWrite: 0, longCacheWrite: 0, output: 0 };

/** What an answer has told of itself so far. */
export interface Answer {
  model?: string;
  /** OpenAI's `service_tier`. */
  tier?: string;
  /** One for each time that a model ran. Absent until the provider has counted. */
  runs?: (Tokens & { model?: string })[];
  /** The provider has said its last word, be it a count or an error. */
  settled?: boolean;
}

/** Takes one event of a stream, or a whole answer that was not streamed, and returns what it adds. */
export type AnswerReader = (event: unknown, before: Answer) => Answer;

const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);
const count = z.number().min(0).catch(0);
const name = optional(z.string().min(1));

const messageCounts = z.object({
  model: name,
  input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cache_creation: optional(z.object({ ephemeral_1h_input_tokens: count })),
  output_tokens: count,
});
const message = z.object({
  type: name,
  model: name,
  usage: optional(messageCounts.extend({ iterations: optional(z.array(messageCounts).min(1)) })),
});
const messageEvent = message.extend({ message: optional(message) });

/** Anthropic counts the input as an answer starts. As it ends it gives totals, and may leave out those that stand. */
export const readMessage: AnswerReader = (json, before) => {
  const event = messageEvent.safeParse(json).data;
  const { model, usage } = event?.message ?? event ?? {};
  if (event?.type === 'error') return { settled: true };
  if (usage === undefined) return {};
  // The totals leave out a compaction, and a model that another took over from.
  const runs = usage.iterations?.map((run) => messageTokens(run)) ?? [messageTokens(usage, before.runs?.[0])];
  return { model: model ?? before.model, runs, settled: event?.type !== 'message_start' };
};

function messageTokens(usage: z.infer<typeof messageCounts>, known = NO_TOKENS): Tokens & { model?: string } {
  const cachedInput = usage.cache_read_input_tokens || known.cachedInput;
  const cacheWrite = usage.cache_creation_input_tokens || known.cacheWrite;
  const fresh = usage.input_tokens || known.input - known.cachedInput - known.cacheWrite;
  const long = usage.cache_creation?.ephemeral_1h_input_tokens ?? known.longCacheWrite;
  return {
    model: usage.model,
    input: fresh + cachedInput + cacheWrite,
    cachedInput,
    cacheWrite,
    longCacheWrite: Math.min(long, cacheWrite),
    output: usage.output_tokens || known.output,
  };
}

const cacheCounts = optional(z.object({ cached_tokens: count, cache_write_tokens: count }));
const response = z.object({
  type: name,
  model: name,
  service_tier: name,
  usage: optional(z.object({ input_tokens: count, input_tokens_details: cacheCounts, output_tokens: count })),
});
const responseEvent = response.extend({ response: optional(response) });

/** OpenAI counts only as an answer ends. */
export const readResponse: AnswerReader = (json, before) => {
  const event = responseEvent.safeParse(json).data;
  const { model = before.model, service_tier: tier, usage } = event?.response ?? event ?? {};
  if (usage === undefined) {
    return event?.type === 'error' || event?.type === 'response.failed' ? { settled: true } : { model };
  }
  const runs = [openAiTokens(usage.input_tokens, usage.input_tokens_details, usage.output_tokens)];
  return { model, tier, runs, settled: true };
};

const chatEvent = z.object({
  model: name,
  service_tier: name,
  usage: optional(
    z.object({ prompt_tokens: count, prompt_tokens_details: cacheCounts, completion_tokens: count }),
  ),
});

export const readChat: AnswerReader = (json, before) => {
  const { model = before.model, service_tier: tier, usage } = chatEvent.safeParse(json).data ?? {};
  if (usage === undefined) return { model };
  const runs = [openAiTokens(usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens)];
  return { model, tier, runs, settled: true };
};

function openAiTokens(input: number, cache: z.infer<typeof cacheCounts>, output: number): Tokens {
  const cachedInput = Math.min(input, cache?.cached_tokens ?? 0);
  const cacheWrite = Math.min(input - cachedInput, cache?.cache_write_tokens ?? 0);
  return { input, cachedInput, cacheWrite, longCacheWrite: 0, output };
}

const piece = optional(z.union([z.string(), z.record(z.string(), z.unknown())]));
const pieceEvent = z.object({ delta: piece, choices: optional(z.array(z.object({ delta: piece }))) });

/** How many characters of the model's own writing an event holds, in any of the three formats. */
export function charactersIn(json: unknown): number {
  const event = pieceEvent.safeParse(json).data;
  return lengthOf(event?.delta) + lengthOf(event?.choices?.map(({ delta }) => delta));
}

function lengthOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  const parts = Object.entries(value).filter(([key]) => key !== 'type' && key !== 'signature');
  return parts.reduce((total, [, part]) => total + lengthOf(part), 0);
}
