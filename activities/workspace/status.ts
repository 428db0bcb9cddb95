import { bytesOf, type Git, splitNul } from './git.ts';
import type { Workspace } from './workspace.ts';

const GITLINK = '160000';

/** How the files differ from the index. Paths are bytes, as git gives them. Ignored files are left out. */
export interface Status {
  modified: string[];
  deleted: string[];
  /** A folder that has a `.git` of its own is one entry, ending in a slash. */
  untracked: string[];
  /** Whether the index itself differs from HEAD. */
  staged: boolean;
}

export async function readStatus(git: Git): Promise<Status> {
  // To look into a submodule, git would run there under config that the agent can write.
  const flags = [
    '--porcelain=v2',
    '-z',
    '--untracked-files=all',
    '--no-renames',
    '--ignore-submodules=dirty',
  ];
  const status: Status = { modified: [], deleted: [], untracked: [], staged: false };
  for (const entry of splitNul(await git.run(['status', ...flags]))) {
    if (entry.startsWith('? ')) {
      status.untracked.push(entry.slice(2));
      continue;
    }
    const [, states = '', , , indexMode, diskMode, , , ...words] = entry.split(' ');
    const path = words.join(' ');
    status.staged ||= states[0] !== '.';
    if (states[1] === 'D') status.deleted.push(path);
    else if (diskMode !== GITLINK) status.modified.push(path);
    else if (indexMode !== GITLINK) status.untracked.push(`${path}/`);
  }
  return status;
}

/** How the files differ from HEAD. What a crash or an unconfined agent staged is unstaged first. */
export async function statusAgainstHead(git: Git): Promise<Status> {
  const status = await readStatus(git);
  if (!status.staged) return status;
  await git.run(['read-tree', '--reset', 'HEAD']);
  return readStatus(git);
}

/** The name under which `node:fs` finds a path that git gave. */
export function onDisk(workspace: Workspace, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${workspace.path}/`), bytesOf(path)]);
}
