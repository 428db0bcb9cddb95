import {
  MAX_OTHER_FILES,
  type RepairFlaw,
  type RepairJob,
  type Resolution,
} from '../../../workflows/merge-queue/repair.ts';
import { startOf } from '../../agents/excerpt.ts';
import { type Git, splitNul, textOf } from '../../workspace/git.ts';
import { contains } from '../../workspace/history.ts';
import { type Entries, entriesAt } from '../../workspace/trees.ts';
import { uninterrupted, withWorktree, type Workspace } from '../../workspace/workspace.ts';
import { startingTree } from './merge.ts';
import { weakenedByRepair } from './weakened.ts';

const MAX_PATHS = 50;
const MAX_REASON_LENGTH = 300;
const MARKER = /^(<{7,}|>{7,}|\|{7,})( |\r?$)/gm;
/** Also a heading's underline, so it counts only in a file that had a conflict. */
const DIVIDER = /^={7}\r?$/gm;

export interface Attempt {
  job: RepairJob;
  commit: string;
  /** The Builder's. Only its reasons for keeping one side are read. */
  reply: string;
  /** The repo's `validate`. */
  commands: readonly string[];
}

/** Judges a repair by what git shows, and by nothing that the Builder claims. */
export async function inspectRepair(workspace: Workspace, attempt: Attempt): Promise<Resolution> {
  const { job, commit, reply } = attempt;
  const conflicts =
    'conflicts' in job ? job.conflicts.map((path) => Buffer.from(path).toString('latin1')) : [];
  const found = await withWorktree(workspace, uninterrupted(), ({ git }) => examine(git, attempt, conflicts));
  const weakenings = await weakenedByRepair(workspace, { ...attempt, start: found.start, conflicts });

  const sided = found.oneSided.map((file) => ({ ...file, reason: reasonFor(file.path, reply) }));
  const unexplained = sided.filter(({ reason }) => reason === '').map(({ path }) => path);
  const otherFiles = found.otherFiles.slice(0, MAX_PATHS);
  const flaws: (RepairFlaw | false)[] = [
    found.marked.length > 0 && { kind: 'markers', paths: found.marked.slice(0, MAX_PATHS) },
    !found.holdsBase && { kind: 'base_missing' },
    unexplained.length > 0 && { kind: 'one_sided', paths: unexplained },
    weakenings.length > 0 && { kind: 'tests_weakened', weakenings },
    otherFiles.length > MAX_OTHER_FILES && { kind: 'too_many_edits', paths: otherFiles },
    conflicts.length + otherFiles.length === 0 && { kind: 'nothing_changed' },
  ];
  return {
    commit,
    kept: sided.filter(({ reason }) => reason !== ''),
    otherFiles,
    flaws: flaws.filter((flaw) => flaw !== false),
  };
}

interface Findings {
  start: string;
  holdsBase: boolean;
  marked: string[];
  oneSided: Omit<Resolution['kept'][number], 'reason'>[];
  otherFiles: string[];
}

async function examine(git: Git, { job, commit }: Attempt, conflicts: string[]): Promise<Findings> {
  const start = await startingTree(git, job);
  const edited = splitNul(
    await git.run(['diff-tree', '-r', '-z', '--name-only', '--no-renames', start, commit]),
  );
  const others = edited.filter((path) => !conflicts.includes(path));
  // A repair with more edits than are read here fails for their number.
  const paths = [...conflicts, ...others.slice(0, MAX_PATHS)];
  const at = (tree: string): Promise<Entries> => entriesAt(git, tree, paths);
  const [now, branch, base] = [await at(commit), await at(job.head), await at(job.base)];

  const marked: string[] = [];
  for (const path of paths) {
    const count = (entries: Entries): Promise<number> =>
      countMarkers(git, entries.get(path), conflicts.includes(path));
    // A file may hold markers by right, as a test of a merge tool does.
    const left = await count(now);
    if (left > 0 && left > Math.max(await count(branch), await count(base))) marked.push(textOf(path));
  }
  const oneSided = conflicts.flatMap((path): Findings['oneSided'] => {
    if (now.get(path) === branch.get(path)) return [{ path: textOf(path), side: 'branch' }];
    return now.get(path) === base.get(path) ? [{ path: textOf(path), side: 'base' }] : [];
  });
  const holdsBase = await contains(git, commit, job.base);
  return { start, holdsBase, marked, oneSided, otherFiles: others.map(textOf) };
}

async function countMarkers(
  git: Git,
  entry: string | null | undefined,
  hadConflict: boolean,
): Promise<number> {
  const [mode, blob] = entry?.split(' ') ?? [];
  if (!mode?.startsWith('100') || blob === undefined) return 0;
  const text = await git.run(['cat-file', 'blob', blob]);
  return (text.match(MARKER)?.length ?? 0) + (hadConflict ? (text.match(DIVIDER)?.length ?? 0) : 0);
}

/** From a line such as `KEPT src/a.js: the base has the same fix`, in any Markdown dress. Empty if there is none. */
function reasonFor(path: string, reply: string): string {
  for (const line of reply.split('\n')) {
    const rest = /^[\s>*_`+-]*KEPT[\s:*_`]+(.*)/.exec(line)?.[1];
    const reason =
      rest?.startsWith(path) && /^[*_`\s]*[:—–][*_`\s]*(.*\w.*)/.exec(rest.slice(path.length))?.[1];
    if (reason) return startOf(reason.trim(), MAX_REASON_LENGTH);
  }
  return '';
}
