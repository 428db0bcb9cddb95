import {
  MAX_OTHER_FILES,
  type RepairFlaw,
  type RepairJob,
  type Resolution,
} from '../../../workflows/merge-queue/repair.ts';
import { startOf } from '../../agents/excerpt.ts';
import { type Git, splitNul, textOf } from '../../workspace/git.ts';
import { contains } from '../../workspace/history.ts';
import { findSecret } from '../../workspace/secret-scan.ts';
import { type Entries, entriesAt } from '../../workspace/trees.ts';
import { uninterrupted, withWorktree, type Workspace, type Worktree } from '../../workspace/workspace.ts';
import { countMarkers, sideTaken } from './markers.ts';
import { startingTree } from './merge.ts';
import { weakenedByRepair } from './weakened.ts';

const MAX_PATHS = 50;
const MAX_REASON_LENGTH = 300;

export interface Attempt {
  job: RepairJob;
  commit: string;
  /** The Builder's. Only its reasons for keeping one side are read. */
  reply: string;
  /** The repo's `validate`. */
  commands: readonly string[];
  /** The folders that it may not touch. */
  forbidden: readonly string[];
}

/** Judges a repair by what git shows, and by nothing that the Builder claims. */
export async function inspectRepair(workspace: Workspace, attempt: Attempt): Promise<Resolution> {
  const { job, commit, reply } = attempt;
  const conflicts =
    'conflicts' in job ? job.conflicts.map((path) => Buffer.from(path).toString('latin1')) : [];
  const found = await withWorktree(workspace, uninterrupted(), (tree) => examine(tree, attempt, conflicts));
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
    found.ciFiles.length > 0 && { kind: 'ci_files_changed', paths: found.ciFiles.slice(0, MAX_PATHS) },
    found.secret !== null && { kind: 'holds_secret', secret: found.secret },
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
  ciFiles: string[];
  secret: string | null;
}

async function examine(
  { git, workspace }: Worktree,
  { job, commit, forbidden }: Attempt,
  conflicts: string[],
): Promise<Findings> {
  const start = await startingTree(git, job);
  const edited = splitNul(
    await git.run(['diff-tree', '-r', '-z', '--name-only', '--no-renames', start, commit]),
  );
  const others = edited.filter((path) => !conflicts.includes(path));
  // A repair with more edits than are read here fails for their number.
  const paths = [...conflicts, ...others.slice(0, MAX_PATHS)];
  const at = (tree: string): Promise<Entries> => entriesAt(git, tree, paths);
  const [now, branch, base] = [await at(commit), await at(job.head), await at(job.base)];
  const merged = await at(start);

  const marked: string[] = [];
  const oneSided: Findings['oneSided'] = [];
  for (const path of paths) {
    const hadConflict = conflicts.includes(path);
    const textIn = (entries: Entries): Promise<string> => contentOf(git, entries.get(path));
    const text = await textIn(now);
    // A file may hold markers by right, as a test of a merge tool does.
    const byRight = async (side: Entries): Promise<number> => countMarkers(await textIn(side), hadConflict);
    const left = countMarkers(text, hadConflict);
    if (left > 0 && left > Math.max(await byRight(branch), await byRight(base))) marked.push(textOf(path));
    if (!hadConflict) continue;

    const whole = now.get(path) === branch.get(path) ? 'branch' : now.get(path) === base.get(path) && 'base';
    const side = whole || sideTaken(await textIn(merged), text, job);
    if (side) oneSided.push({ path: textOf(path), side });
  }
  const holdsBase = await contains(git, commit, job.base);
  const ciFiles = edited
    .map(textOf)
    .filter((path) => forbidden.some((folder) => `${path}/`.startsWith(`${folder}/`)));
  const secret = (await findSecret(git, workspace.internal.host.redactor, [commit]))?.secret ?? null;
  return { start, holdsBase, marked, oneSided, otherFiles: others.map(textOf), ciFiles, secret };
}

/** Empty for anything but a regular file. */
async function contentOf(git: Git, entry: string | null | undefined): Promise<string> {
  const [mode, blob] = entry?.split(' ') ?? [];
  if (!mode?.startsWith('100') || blob === undefined) return '';
  // `run` takes the last newline off.
  return `${await git.run(['cat-file', 'blob', blob])}\n`;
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
