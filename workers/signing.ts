import type { Client } from '@temporalio/client';
import { adoptRecords } from '../activities/issue/adopt-records.ts';
import type { IssueContext } from '../activities/issue/context.ts';
import { ownerOf } from '../activities/process/ownership.ts';
import { changeInherited, keepChangedKey, readInherited, type Signer } from '../activities/secrets/signer.ts';
import { type Config, temporalTarget } from '../config/load.ts';
import { leaveNote, readNote, refuseOtherKey } from './temporal/notes.ts';

/** What an upgrade may sign. */
export interface Trust {
  signer: Signer;
  /** By Temporal's clock. What reached it unsigned after this is not an older Pawl's. */
  unsignedUntil: number;
}

/** Before a process polls: it makes its key the namespace's, or refuses to go on with another. */
export async function agreeOnKey(client: Client, config: Config, signer: Signer): Promise<Trust> {
  let note = await readNote(client, 'signing-key');
  if (note?.key !== signer.id) {
    // An embedded server has no other hosts, so another key is a change of key, unless a `pawl up` still has the old one.
    const isAlone =
      temporalTarget(config).address === null && [null, process.pid].includes(await ownerOf(config.dataDir));
    await leaveNote(client, signer, 'signing-key', note !== null && isAlone);
    note = await readNote(client, 'signing-key');
  }
  refuseOtherKey(note, signer);
  await keepChangedKey(config);

  const inherited = await readInherited(config.dataDir);
  if (inherited === null) return { signer, unsignedUntil: 0 };
  // Kept on disk, since whoever can forge a run can also end the note.
  const until = inherited.until ?? note?.at ?? 0;
  await changeInherited(config.dataDir, { until });
  return { signer, unsignedUntil: until };
}

/** Once for the installation, before its workers read any record. Returns how many it signed. */
export async function signOlderRecords(client: Client, context: IssueContext): Promise<number> {
  const { config, signer } = context;
  const isOwed =
    (await readInherited(config.dataDir))?.records && !(await readNote(client, 'records-signed'));
  const count = isOwed ? await adoptRecords(context) : 0;
  // A later host with an older Pawl's folder, or this one without its key file, must not sign what was edited meanwhile.
  await leaveNote(client, signer, 'records-signed');
  await changeInherited(config.dataDir, { records: false });
  return count;
}
