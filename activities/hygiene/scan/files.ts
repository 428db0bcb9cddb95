import { type Dirent, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { InputError } from '../../../config/input-error.ts';

const MAX_FILES = 500_000;

/** `unknown` is what the files cannot settle: build output, a submodule, a place outside the repo. */
export type Presence = 'file' | 'folder' | 'missing' | 'unknown';

/** A repo's files, less what git ignores. Every path is absolute. */
export interface Files {
  /** The repo that holds the folder under check, or that folder itself. */
  top: string;
  regular: readonly string[];
  symlinks: readonly string[];
  /** Heeds case on every system, as GitHub does. */
  presenceOf(path: string): Presence;
}

export function listFiles(root: string): Files {
  const top = topOf(root);
  const isIgnored = ignoreRules(top);
  const regular: string[] = [];
  const symlinks: string[] = [];
  const known = new Map<string, Presence>();
  const note = (path: string, presence: Presence): unknown => known.set(path.normalize(), presence);

  const folders = [top];
  for (const folder of folders) {
    const entries = entriesOf(folder);
    // A submodule that was never checked out is an empty folder.
    const isForeign = folder !== top && (entries.length === 0 || entries.some(({ name }) => name === '.git'));
    note(folder, isForeign ? 'unknown' : 'folder');
    for (const entry of isForeign ? [] : entries) {
      const path = join(folder, entry.name);
      if (isIgnored(path, entry.isDirectory())) note(path, 'unknown');
      else if (entry.isDirectory()) folders.push(path);
      else {
        if (entry.isFile()) regular.push(path);
        if (entry.isSymbolicLink()) symlinks.push(path);
        note(path, entry.isFile() ? 'file' : 'unknown');
      }
    }
    if (known.size > MAX_FILES) {
      throw new InputError(`${top} holds more than ${MAX_FILES} files. Name a repo, or add a .gitignore.`);
    }
  }

  function presenceOf(path: string): Presence {
    const found = known.get(path.normalize());
    if (found !== undefined) return found;
    if (!path.startsWith(join(top, '/')) || presenceOf(dirname(path)) === 'unknown') return 'unknown';
    return isIgnored(path, true) ? 'unknown' : 'missing';
  }
  return { top, regular: regular.toSorted(), symlinks: symlinks.toSorted(), presenceOf };
}

/** The folders from `folder` up to `top`, nearest first. */
export function foldersUp(folder: string, top: string): string[] {
  return folder === top || folder === '/' ? [folder] : [folder, ...foldersUp(dirname(folder), top)];
}

/** A folder that the repo around it ignores is no part of that repo. */
export function topOf(root: string): string {
  const folders = foldersUp(root, '/');
  const top = folders.find((folder) => existsSync(join(folder, '.git')));
  if (top === undefined) return root;
  const isIgnored = ignoreRules(top);
  return folders.slice(0, folders.indexOf(top)).some((folder) => isIgnored(folder, true)) ? root : top;
}

/** The nearest `.gitignore` that says anything about a path decides. */
function ignoreRules(top: string): (path: string, isFolder: boolean) => boolean {
  type Rules = { folder: string; rules: Ignore }[];
  const cache = new Map<string, Rules>();
  const rulesIn = (folder: string, file: string): Rules => {
    const text = textOrNull(join(folder, file));
    return text === null
      ? []
      : [{ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }];
  };
  const rulesFor = (folder: string): Rules => {
    const rules = cache.get(folder) ?? [
      ...rulesIn(folder, '.gitignore'),
      ...(folder === top ? rulesIn(top, '.git/info/exclude') : rulesFor(dirname(folder))),
    ];
    cache.set(folder, rules);
    return rules;
  };
  return (path, isFolder) => {
    if (['.git', 'node_modules', '.dochygiene', '.pawl'].includes(basename(path))) return true;
    for (const { folder, rules } of rulesFor(dirname(path))) {
      const { ignored, unignored } = rules.test(relative(folder, path) + (isFolder ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function textOrNull(path: string): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return null;
  }
}
