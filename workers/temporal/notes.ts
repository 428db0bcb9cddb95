// What the hosts of one namespace must agree on. Each note is a workflow that no worker serves: only one start of an id
// succeeds, Temporal stamps its time, and it does not expire.
import { Client, WorkflowNotFoundError } from '@temporalio/client';
import { type Signer, SIGNING_KEY } from '../../activities/secrets/signer.ts';
import { InputError } from '../../config/input-error.ts';
import { KEY_MEMO } from './signatures.ts';

const NOTES = {
  'signing-key': 'Names the key that Pawl signs with',
  'records-signed': "Says that an older Pawl's records have been signed",
};
type NoteId = keyof typeof NOTES;

interface Note {
  key: unknown;
  at: number;
}

export async function readNote(client: Client, id: NoteId): Promise<Note | null> {
  try {
    const { status, memo, startTime } = await client.workflow.getHandle(id).describe();
    return status.name === 'RUNNING' ? { key: memo?.[KEY_MEMO], at: startTime.getTime() } : null;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  }
}

export async function leaveNote(client: Client, signer: Signer, id: NoteId, replace = false): Promise<void> {
  // Without the interceptors, which would first ask for the key's note.
  const plain = new Client({ connection: client.connection, namespace: client.options.namespace });
  await plain.workflow.start('note', {
    workflowId: id,
    taskQueue: 'pawl-notes',
    workflowIdConflictPolicy: replace ? 'TERMINATE_EXISTING' : 'USE_EXISTING',
    staticSummary: NOTES[id],
    memo: { [KEY_MEMO]: signer.id },
  });
}

/** With another key a command's orders would be ignored, and a worker would end the installation's workflows. */
export function refuseOtherKey(note: Note | null, signer: Signer): void {
  if (note === null || note.key === signer.id) return;
  throw new InputError(
    `The Pawl on this Temporal namespace signs with another key. Give this one the same ${SIGNING_KEY}: it is in that Pawl's .env, or under "key" in its dataDir's signing.json. ` +
      'To change the key, stop every host, terminate the workflow "signing-key", and start them again.',
  );
}
