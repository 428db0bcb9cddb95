import { cancellationSignal } from '@temporalio/activity';
import type { Reply, TurnOrder } from '../../workflows/prodify/activities.ts';
import { ARTIFACT_OF, type Task, TASKS } from '../../workflows/prodify/state.ts';
import type { Review } from '../agents/base-instructions.ts';
import { startOf } from '../agents/excerpt.ts';
import type { RunContext } from '../runs/context.ts';
import { askAgent } from '../runs/turn.ts';
import { filesAt } from '../workspace/blobs.ts';
import { diffOf } from '../workspace/diff.ts';
import { discardEdits, editsIn, isEmpty } from '../workspace/edits.ts';
import { noteTurnStart } from '../workspace/keep.ts';
import { withWorktree, type Workspace } from '../workspace/workspace.ts';
import { documentIn } from './artifacts/fields.ts';
import { readReview } from './artifacts/review.ts';
import { SECTIONS, shortfallsOf } from './artifacts/shortfalls.ts';
import { agentCheckout, withGit } from './checkouts.ts';
import { repoEntryOf } from './repo-entry.ts';
import { stepOf } from './steps.ts';
import { RunStore, type StoredRun } from './store.ts';

const MAX_DOCUMENT_CHARS = 30_000;
const MAX_DIFF_CHARS = 60_000;
const MAX_DETAIL_CHARS = 1_000;

export async function runTurn(context: RunContext, runId: string, order: TurnOrder): Promise<Reply> {
  const { config } = context;
  const { task, key } = order;
  const store = new RunStore(config.dataDir, runId);
  const run = await store.read();
  const workspace = await agentCheckout(context, run);
  if (task === '05-refactor') await noteTurnStart(workspace, key);
  const turn = await askAgent(context, runId, {
    key,
    thread: order.thread,
    resume: order.complaints.length > 0,
    task,
    subject: order.step ?? runId,
    workspace,
    access: task === '05-refactor' ? 'write' : 'read',
    repo: repoEntryOf(config, run.settings.origin),
    template: `prodify/${task}`,
    view: () => viewOf(context, run, order),
    review: task === '06-validate' ? reviewOf(run, workspace) : undefined,
  });
  const { outcome, summary } = turn;
  const edited =
    task !== '05-refactor' &&
    (await withWorktree(workspace, cancellationSignal(), async (tree) => {
      if (isEmpty(await editsIn(tree))) return false;
      await discardEdits(tree);
      return true;
    }));
  const reply = { outcome, summary: outcome === 'replied' ? '' : summary, edited, review: null };
  if (outcome !== 'replied') return { ...reply, lacking: [] };

  const text = documentIn(turn.reply);
  const files =
    task === '02-diagnose' ? await withGit(context, run, (git) => filesAt(git, run.progress.head)) : [];
  const lacking = shortfallsOf(
    task,
    text,
    files.map(({ path }) => path),
  );
  if (task in SECTIONS && lacking.length === 0) await store.write(ARTIFACT_OF[task], text);
  if (task !== '06-validate' || lacking.length > 0) return { ...reply, lacking };
  const { verdict, regressions } = readReview(text);
  return {
    ...reply,
    lacking,
    review: { verdict, detail: startOf(regressions?.join(' ') ?? '', MAX_DETAIL_CHARS) },
  };
}

/** An earlier step is no more trusted than this one, so the base is where the run began. */
function reviewOf({ id, settings: { repo, start }, progress }: StoredRun, workspace: Workspace): Review {
  const head = progress.candidate ?? progress.head;
  return { id: `check review ${id}`, source: { name: repo, url: repo }, workspace, base: start, head };
}

async function viewOf(
  context: RunContext,
  run: StoredRun,
  { task, step, complaints }: TurnOrder,
): Promise<object> {
  const { settings, progress, documents } = run;
  const document = (source: Task): object[] => {
    const text = documents[source];
    return text === undefined ? [] : [{ name: ARTIFACT_OF[source], text: startOf(text, MAX_DOCUMENT_CHARS) }];
  };
  const { head, candidate, candidateBase = head } = progress;
  const diff =
    candidate && (await diffOf(await agentCheckout(context, run), candidateBase, candidate, [':!.prodify']));
  const planned = step === null ? null : stepOf(run, step);
  return {
    goal: settings.goal,
    scope: settings.scope.join(', '),
    commands: settings.validate,
    maxSteps: settings.maxSteps,
    notes: settings.notes,
    complaints: complaints.join('; '),
    sections: Object.entries(SECTIONS).find(([name]) => name === task)?.[1],
    documents: TASKS.slice(0, Math.min(TASKS.indexOf(task), 3)).flatMap(document),
    step: planned && { text: planned.text, files: planned.files.join(', ') },
    diff: diff && startOf(context.redactor.redact(diff), MAX_DIFF_CHARS),
    lastReport: progress.attempt > 0 ? document('06-validate') : [],
  };
}
