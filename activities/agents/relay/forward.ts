import type { ServerResponse } from 'node:http';
import type { Response } from 'undici';
import { z } from 'zod';
import type { Redactor } from '../../secrets/redactor.ts';
import { jsonIn } from '../../storage/json.ts';
import { Refusal } from './guard.ts';
import type { Call } from './tally.ts';

/** What an agent needs to read an answer, and to know when to try again. */
const HEADERS =
  /^(content-type|retry-after(-ms)?|(x-)?request-id|x-should-retry|openai-model|x-reasoning-included|(anthropic-ratelimit|x-ratelimit|x-codex)-.*)$/;

const ping = z.object({ type: z.enum(['ping', 'keepalive']) });
const usageChunk = z.object({ choices: z.tuple([]), usage: z.object({}) });

export interface Forwarding {
  /** Absent where the answer costs nothing. */
  call?: Call;
  /** Pawl asked for the usage, and the agent would not expect it. */
  hidesUsage: boolean;
  redactor: Redactor;
  alive: () => void;
}

/** Some gateways quote the key that they refuse. */
export async function forwardFailure(
  answer: Response,
  response: ServerResponse,
  redactor: Redactor,
): Promise<void> {
  const text = await answer.text();
  if (answer.status < 400) {
    throw new Refusal(
      400,
      "The model's address answered with a redirect. Set its base URL to the new place.",
    );
  }
  response.writeHead(answer.status, headersOf(answer)).end(redactor.redact(text));
}

/**
 * Passes an answer on as it comes, each part once it is counted. It reads to the end whatever the agent does, or
 * hanging up before the count would be a way to spend for free.
 */
export async function forwardAnswer(
  answer: Response,
  response: ServerResponse,
  { call, hidesUsage, redactor, alive }: Forwarding,
): Promise<void> {
  if (!answer.headers.get('content-type')?.includes('text/event-stream')) {
    const text = await answer.text();
    await call?.take(jsonIn(text));
    alive();
    response.writeHead(answer.status, headersOf(answer)).end(text);
    return;
  }
  response.writeHead(answer.status, headersOf(answer)).flushHeaders();
  for await (const lines of linesOf(answer)) {
    let passed = '';
    for (const line of lines) {
      const event = line.startsWith('data:') ? jsonIn(line.slice('data:'.length)) : undefined;
      if (event !== undefined && !ping.safeParse(event).success) {
        alive();
        await call?.take(event);
      }
      if (hidesUsage && usageChunk.safeParse(event).success) continue;
      passed += `${/"error": ?\{|"type": ?"error"/.test(line) ? redactor.redact(line) : line}\n`;
    }
    response.write(passed);
  }
  response.end();
}

/** The whole lines of each piece that arrives. */
async function* linesOf({ body }: Response): AsyncIterable<string[]> {
  let rest = '';
  for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + piece).split('\n');
    rest = lines.pop() ?? '';
    yield lines;
  }
  if (rest !== '') yield [rest];
}

function headersOf({ headers }: Response): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => HEADERS.test(name)));
}
