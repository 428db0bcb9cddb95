import { readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';

const MAX_LINKS = 40;

export interface Link {
  path: string;
  target: string;
}

/** Where a path really leads, even if its end does not exist yet, and the symlinks on the way there. */
export function trace(path: string): { real: string; links: Link[] } {
  const links: Link[] = [];
  const ahead = resolve(path).split('/');
  let real = '/';
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(real, name);
    const target = links.length < MAX_LINKS ? targetOf(next) : null;
    if (target === null) {
      real = next;
      continue;
    }
    links.push({ path: next, target });
    ahead.unshift(...target.split('/'));
    if (target.startsWith('/')) real = '/';
  }
  return { real, links };
}

/** Null for anything but a symlink. */
export function targetOf(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
}

/** Whether `path` is `folder` or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '/' || path === folder || path.startsWith(`${folder}/`);
}
