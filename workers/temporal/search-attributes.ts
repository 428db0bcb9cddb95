import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, Connection } from '@temporalio/client';
import proto from '@temporalio/proto';
import { messageOf } from '../../activities/failures.ts';
import { InputError } from '../../config/input-error.ts';
import { errorCode } from '../../config/text-file.ts';
import { GRPC, isForbidden } from './grpc-status.ts';

const KEYWORD = proto.temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;

// A cluster's services learn of a new attribute from a cache that can be a minute old.
const USABLE_TIMEOUT_MS = 90_000;

/** Registers the Keyword attributes that the client's namespace lacks, and waits until they can be used. */
export async function ensureSearchAttributes(client: Client, names: string[]): Promise<void> {
  const { namespace } = client.options;
  try {
    await register(client, names);
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (!isForbidden(error) && errorCode(error) !== GRPC.unimplemented) {
      throw new InputError(
        `Temporal did not add the search attributes ${names.join(', ')} to the namespace "${namespace}". If it has no room for them, give Pawl a namespace of its own. Cause: ${messageOf(error)}`,
      );
    }
    // Temporal Cloud forbids even listing them, so only a query shows whether someone has added them.
    const missing = await unusable(client, names);
    if (missing.length === 0) return;
    throw new InputError(
      `This Temporal server does not let Pawl add search attributes. Add ${missing.join(', ')}, of type Keyword, to the namespace "${namespace}" (on Temporal Cloud: in the namespace's settings), then start Pawl again.`,
    );
  }
  await untilUsable(client, names);
}

async function register({ connection, options: { namespace } }: Client, names: string[]): Promise<void> {
  if (!(connection instanceof Connection)) throw new TypeError('The client must come from connectClient.');
  const { customAttributes } = await connection.operatorService.listSearchAttributes({ namespace });
  const mistyped = names.filter((name) => (customAttributes[name] ?? KEYWORD) !== KEYWORD);
  if (mistyped.length > 0) {
    throw new InputError(
      `The namespace "${namespace}" has the search attribute ${mistyped.join(', ')} with a type other than Keyword. Remove it, or give Pawl a namespace of its own.`,
    );
  }
  const missing = names.filter((name) => !(name in customAttributes));
  if (missing.length === 0) return;
  const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
  await connection.operatorService.addSearchAttributes({ namespace, searchAttributes }).catch((error) => {
    // Another worker was quicker.
    if (errorCode(error) !== GRPC.alreadyExists) throw error;
  });
}

async function untilUsable(client: Client, names: string[]): Promise<void> {
  const deadline = Date.now() + USABLE_TIMEOUT_MS;
  let waiting = await unusable(client, names);
  while (waiting.length > 0) {
    if (Date.now() > deadline) {
      throw new InputError(
        `Temporal added the search attributes ${waiting.join(', ')}, but still refuses them after ${USABLE_TIMEOUT_MS / 1000} s. Check its visibility store, then start Pawl again.`,
      );
    }
    await sleep(100);
    waiting = await unusable(client, waiting);
  }
}

async function unusable(client: Client, names: string[]): Promise<string[]> {
  const refused: string[] = [];
  for (const name of names) {
    try {
      const query = `\`${name}\` = 'none'`;
      await client.workflowService.countWorkflowExecutions({ namespace: client.options.namespace, query });
    } catch (error) {
      if (errorCode(error) !== GRPC.invalidArgument) throw error;
      refused.push(name);
    }
  }
  return refused;
}
