import { existsSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Confinement, HostView, StandIn } from './confinement.ts';
import { isWithin, type Link, targetOf, trace } from './real-path.ts';

/** Every process gets empty ones of its own, which it may write. */
export const TEMPORARY_FOLDERS: readonly string[] = ['/tmp', '/var/tmp'];

type Access = 'read' | 'write' | 'empty' | 'masked';

/** Real paths, each with the access that holds from there down. A bind by any other name could bypass a mask. */
type Mounts = Map<string, Access>;

/** Bubblewrap's arguments for the file system that one process sees. Its root starts out empty. */
export function mountArguments(view: HostView, confinement: Confinement): string[] {
  const hidden = view.hidden.map((path) => trace(path).real);
  const mounts: Mounts = new Map();
  const links: Link[] = [];

  // A home can lie inside what is shown, as in /usr/home, and a toolchain inside that home.
  const close = (folder: string): void => {
    if (accessAt(mounts, folder) !== 'empty' && existsSync(folder)) mounts.set(folder, 'empty');
  };
  const known = [...view.shown().map(trace), ...view.privateFolders.map((real) => ({ real, links: [] }))];
  for (const { real, links: way } of known.toSorted((a, b) => a.real.length - b.real.length)) {
    if (hidden.some((path) => isWithin(real, path))) continue;
    links.push(...way);
    if (view.privateFolders.includes(real)) close(real);
    else if (accessAt(mounts, real) === 'empty') mounts.set(real, 'read');
  }
  const grant = (path: string, access: Access): void => {
    const { real, links: way } = trace(path);
    links.push(...way);
    // A script that lies straight in the home or in /tmp must not bring all its neighbours along.
    if (!view.privateFolders.includes(real)) mounts.set(real, access);
  };
  for (const path of confinement.readable) grant(path, 'read');
  for (const path of confinement.writable) {
    grant(path, 'write');
    const gitFile = join(path, '.git');
    if (existsSync(gitFile) && targetOf(gitFile) === null) grant(gitFile, 'read');
  }
  for (const folder of view.privateFolders.toSorted()) close(folder);
  for (const folder of TEMPORARY_FOLDERS) mounts.set(folder, 'empty');
  for (const path of hidden) mounts.delete(path);
  for (const path of hidden.toSorted()) links.push(...hide(mounts, path, hidden));

  // Sorted, a folder comes before all that is inside it.
  const ordered = [...mounts].toSorted(([a], [b]) => (a < b ? -1 : 1));
  const lostLinks = new Map(
    links.filter(({ path }) => accessAt(mounts, path) === 'empty').map(({ path, target }) => [path, target]),
  );
  return [
    ...ordered.flatMap(([path, access]) => mount(path, access)),
    ...[...lostLinks].flatMap(([path, target]) => ['--symlink', target, path]),
    ...(confinement.standIns ?? [])
      .filter(({ at }) => !view.privateFolders.includes(trace(at).real))
      .flatMap(standIn),
    ...ordered
      .filter(([path, access]) => access === 'empty' && !TEMPORARY_FOLDERS.includes(path))
      .flatMap(([path]) => ['--remount-ro', path]),
    '--remount-ro',
    '/',
  ];
}

function standIn({ folder, at, overlay }: StandIn): string[] {
  const { real } = trace(at);
  if (!overlay) return ['--bind', folder, real];
  // Each mount needs a work folder of its own, and services run beside commands.
  const upper = trace(folder).real;
  return ['--overlay-src', real, '--overlay', upper, mkdtempSync(`${upper}.work-`), real];
}

/** Returns the links that must be made again because their folder was emptied. */
function hide(mounts: Mounts, path: string, hidden: readonly string[]): Link[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    mounts.set(path, 'empty');
    return [];
  }
  const access = accessAt(mounts, path);
  if (access === 'empty') return [];
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  if (access === 'write') {
    if (stats !== undefined) mounts.set(path, 'masked');
    return [];
  }

  // A mask misses a file that is created later, and falls off one that an editor replaces.
  // So the folder is rebuilt from its other entries.
  mounts.set(folder, 'empty');
  const links: Link[] = [];
  for (const entry of readdirSync(folder).map((name) => join(folder, name))) {
    const target = targetOf(entry);
    if (target !== null) links.push({ path: entry, target });
    else if (!hidden.includes(entry) && !mounts.has(entry)) mounts.set(entry, 'read');
  }
  return links;
}

function accessAt(mounts: Mounts, path: string): Access {
  return mounts.get(path) ?? (path === '/' ? 'empty' : accessAt(mounts, dirname(path)));
}

function mount(path: string, access: Access): string[] {
  switch (access) {
    case 'read':
      return ['--ro-bind-try', path, path];
    case 'write':
      return ['--bind-try', path, path];
    case 'empty':
      return ['--tmpfs', path];
    case 'masked':
      return ['--ro-bind', '/dev/null', path];
  }
}
