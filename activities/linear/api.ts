import { LinearClient, LinearError } from '@linear/sdk';
import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';
import { messageOf, permanent, transient } from '../failures.ts';
import { classifyRefusal, type Expected } from './errors.ts';
import { OPERATIONS } from './operations.ts';

export type Operation = keyof typeof OPERATIONS;

export interface LinearApi {
  send<T>(operation: Operation, variables: object, reply: z.ZodType<T>): Promise<T>;
  /** As `send`, but null when Linear answers with the expected refusal. */
  sendUnless<T>(
    expected: Expected,
    operation: Operation,
    variables: object,
    reply: z.ZodType<T>,
  ): Promise<T | null>;
  /** Linear's clock, as far as its last reply told it. */
  now(): number;
}

const TIMEOUT_MS = 30_000;

export function createLinearApi({ apiUrl, apiKey }: { apiUrl: string; apiKey: string }): LinearApi {
  if (
    !apiUrl.startsWith('https:') &&
    !['127.0.0.1', 'localhost', '[::1]'].includes(new URL(apiUrl).hostname)
  ) {
    throw new InputError(
      `linear.apiUrl is ${apiUrl}, but the key may travel only over https or on loopback.`,
    );
  }
  let clockOffset = 0;

  async function request<T>(operation: Operation, variables: object, reply: z.ZodType<T>): Promise<T> {
    // The SDK has no timeout, and takes a signal only when it is made.
    const { client } = new LinearClient({ apiUrl, apiKey, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const { data, headers } = await client.rawRequest(OPERATIONS[operation], { ...variables });
    clockOffset = Date.parse(headers?.get('date') ?? '') - Date.now() || 0;
    return reply.parse(data);
  }

  const send: LinearApi['send'] = (operation, variables, reply) =>
    request(operation, variables, reply).catch((error: unknown) => {
      throw failureOf(operation, error);
    });
  return {
    send,
    sendUnless: (expected, operation, variables, reply) =>
      request(operation, variables, reply).catch((error: unknown) => {
        if (error instanceof LinearError && classifyRefusal(error).kind === expected) return null;
        throw failureOf(operation, error);
      }),
    now: () => Date.now() + clockOffset,
  };
}

function failureOf(operation: Operation, error: unknown): Error {
  if (error instanceof z.ZodError) {
    return permanent(
      `Linear's reply to ${operation} has a shape that Pawl does not know: ${z.prettifyError(error)}`,
    );
  }
  if (!(error instanceof LinearError))
    return transient(`Linear did not answer ${operation}: ${messageOf(error)}`);
  const refusal = classifyRefusal(error);
  switch (refusal.kind) {
    case 'rate_limit':
      return transient(`Linear's rate limit is reached (${operation}).`, refusal.waitMs);
    case 'outage':
      return transient(`Linear failed on ${operation}: ${refusal.message}`);
    case 'bad_key':
      return permanent(`Linear does not accept LINEAR_API_KEY (${refusal.message}). Replace the key.`);
    default:
      return permanent(`Linear refused ${operation}: ${refusal.message}`);
  }
}
