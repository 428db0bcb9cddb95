import { once } from 'node:events';
import { appendFile, mkdir, rm, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { errorCode } from '../../config/text-file.ts';

const MOUNT = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo mounted && exec cat';
const BALLAST = Buffer.alloc(1 << 20);

/** Puts a small tmpfs on a folder, in a mount namespace that lasts until `close`. */
export async function mountSmallDisk(folder: string) {
  await mkdir(folder, { recursive: true });
  const holder = execa('unshare', ['--user', '--map-root-user', '--mount', 'sh', '-c', MOUNT, folder], {
    reject: false,
  });
  const refusal = await Promise.race([once(holder.stdout, 'data').then(() => null), holder]);
  if (refusal) {
    throw new Error(
      `A FULL DISK WAS NOT TESTED. That takes Linux, \`unshare\`, \`nsenter\` and user namespaces: ${refusal.message}`,
    );
  }
  const path = `/proc/${holder.pid}/root${folder}`;
  const ballast = join(path, 'ballast');
  return {
    /** The folder, as a process outside the namespace reaches it. */
    path,
    /** Runs a program inside the namespace. */
    wrapper: ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'],
    /** Leaves so many bytes free. */
    async fill(room: number) {
      try {
        for (;;) await appendFile(ballast, BALLAST);
      } catch (error) {
        if (errorCode(error) !== 'ENOSPC') throw error;
      }
      await truncate(ballast, (await stat(ballast)).size - room);
    },
    free: () => rm(ballast),
    async close() {
      holder.stdin.end();
      await holder;
    },
  };
}
