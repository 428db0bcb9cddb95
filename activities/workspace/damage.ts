import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bytesIn } from '../../config/text-file.ts';
import { permanent } from '../failures.ts';
import { jsonIn } from '../storage/json.ts';
import { namesIn } from '../storage/names-in.ts';

const CHECKSUM_BYTES = 20;

/** Git goes on after some of these, as if the object or the ref were not there, and so gives a wrong answer. */
const REPORTED =
  /^(error|fatal|warning): (object file .* is empty|(loose|packed) object .* is corrupt|(corrupt|garbage at end of) loose object|unable to unpack \w+ header|inflate: |packfile .*(does not match|cannot be accessed|claims to have)|file .* (far too short|not a GIT packfile)|index file .* too small|wrong index v\d file size|non-monotonic index|ignoring broken ref|(unexpected|unterminated) line in .*packed-refs|commit-graph |bad shallow line|Could not read [0-9a-f]{40})/m;

/** These have other causes too. */
const SUSPECT =
  /bad (tree |commit )?object|(unable to|could not|cannot) read|missing (blob|tree|commit)|invalid object|not a valid (object|commit)|not a git repository|index file|did not send all necessary objects|reference broken|unresolved deltas|invalid sha1 pointer/i;

const DAMAGE = 'Git data that Pawl keeps is damaged.';

/** It reaches a person only if the damage is still there after Pawl has fixed what it could. */
export function damaged(cause: string): Error {
  return permanent(`${DAMAGE} ${cause}\nIf this comes again, check the disk.`);
}

export function reportsDamage(stderr: string): boolean {
  return REPORTED.test(stderr);
}

/** Whether a look for damage is worth its time. */
export function isDamage(error: unknown): error is Error {
  if (!(error instanceof Error)) return false;
  const { message } = error;
  return (
    message.startsWith(DAMAGE) || (/^(`git |Could not (fetch|push))/.test(message) && SUSPECT.test(message))
  );
}

/** An index, a pack and a pack's index each end with the SHA-1 of all that comes before. */
export async function hasItsChecksum(path: string): Promise<boolean> {
  const hash = createHash('sha1');
  let tail = Buffer.alloc(0);
  for await (const piece of createReadStream(path, { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
    const bytes = Buffer.concat([tail, piece]);
    hash.update(bytes.subarray(0, -CHECKSUM_BYTES));
    tail = bytes.subarray(-CHECKSUM_BYTES);
  }
  return hash.digest().equals(tail);
}

/** Removes the folder's JSON files that are JSON no more. Returns whether there was one. */
export async function removeBrokenJson(folder: string, except: readonly string[] = []): Promise<boolean> {
  const names = (await namesIn(folder)).filter((name) => name.endsWith('.json') && !except.includes(name));
  const removed = await Promise.all(
    names.map(async (name) => {
      if (!(await isBrokenJson(join(folder, name)))) return false;
      await rm(join(folder, name), { force: true });
      return true;
    }),
  );
  return removed.includes(true);
}

export async function isBrokenJson(path: string): Promise<boolean> {
  return jsonIn((await bytesIn(path))?.toString() ?? 'null') === undefined;
}
