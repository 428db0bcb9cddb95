import { snapshotOf } from '../../activities/prodify/steps.ts';
import { RunStore, type Settings, type StoredRun } from '../../activities/prodify/store.ts';
import { knownSecrets } from '../../activities/secrets/known-secrets.ts';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import type { Progress } from '../../workflows/prodify/activities.ts';
import {
  betweenSteps,
  type Execution,
  isTask,
  noted,
  parseState,
  type RunState,
  unblocked,
} from '../../workflows/prodify/state.ts';
import { grantBudget } from '../runs/grant.ts';
import { unfinishedWorkflow } from '../runs/unfinished.ts';
import { carryOut } from './carry-out.ts';
import { requireCurrentRun } from './current.ts';
import { insideRepo, shortText } from './settings.ts';

export interface ResumeFlags {
  retry?: boolean;
  drop?: boolean;
  widen?: string[];
  attempts?: number;
  maxSteps?: number;
  grant?: boolean;
  note?: string;
  json?: boolean;
}

export async function resume(config: Config, given: string, asGiven: ResumeFlags): Promise<void> {
  const run = await requireCurrentRun(config, given);
  const flags = {
    ...asGiven,
    note: asGiven.note && createRedactor(knownSecrets(config)).redact(asGiven.note),
  };
  const orders = ordersOf(flags);
  const parsed = parseState(run.state);
  if ((await unfinishedWorkflow(config.dataDir, run.id)) !== null) {
    if (orders.length > 0)
      throw new InputError(
        `${run.id} is in the middle of a task. Resume it without flags: they are for a run that waits for you.`,
      );
  } else if ('state' in parsed && (orders.length > 0 || parsed.state.status === 'blocked')) {
    await amend(
      new RunStore(config.dataDir, run.id),
      run,
      parsed.state,
      flags,
      ['Resumed by a person.', ...orders].join(' '),
    );
  }
  if (flags.grant) await grantBudget(config, run.id);
  await carryOut(config, run, flags);
}

function ordersOf({ retry, drop, widen, attempts, maxSteps, grant, note }: ResumeFlags): string[] {
  return [
    retry && 'The step is retried.',
    drop && 'The step is dropped.',
    widen && `The step may also change ${widen.join(', ')}.`,
    attempts !== undefined && `Attempts granted: ${attempts}.`,
    maxSteps !== undefined && `The limit on steps is ${maxSteps}.`,
    grant && 'More budget is granted.',
    shortText('--note', note),
  ].filter((order) => typeof order === 'string');
}

async function amend(
  store: RunStore,
  run: StoredRun,
  was: RunState,
  flags: ResumeFlags,
  notes: string,
): Promise<void> {
  const step = was.selected_refactor_step;
  const isRedone = Boolean(flags.retry ?? flags.widen ?? flags.attempts);
  if (step === null && (flags.drop || flags.widen || flags.attempts))
    throw new InputError(`${run.id} is at no step, so there is none to drop, widen or grant attempts to.`);
  if (
    step !== null &&
    !flags.drop &&
    (flags.maxSteps ?? Infinity) <= was.completed_step_ids.length - run.settings.inherited.length
  )
    throw new InputError(
      `--max-steps ${flags.maxSteps} leaves no room for ${step}. Add --drop, or raise it.`,
    );
  const settings = amendedSettings(run.settings, step, flags);

  let state = was.status === 'blocked' ? unblocked(was) : was;
  let progress: Progress =
    flags.drop || flags.retry ? { ...run.progress, unfinished: undefined } : run.progress;
  if (flags.drop || was.status === 'complete' || (step === null && state.next_task === '05-refactor')) {
    state = betweenSteps(state, snapshotOf({ ...run, settings }).steps ?? []);
    const lastVerdict = progress.head === settings.start ? progress.lastVerdict : 'PASS';
    progress = {
      ...progress,
      attempt: 0,
      maxAttempts: settings.attempts,
      candidate: null,
      candidateBase: undefined,
      lastVerdict,
    };
  } else if (step !== null) {
    if (isRedone) state = { ...state, status: 'failed', next_task: '05-refactor' };
    const isSpent = state.next_task === '05-refactor' && progress.attempt >= progress.maxAttempts;
    if (isRedone || isSpent)
      progress = { ...progress, maxAttempts: progress.attempt + (flags.attempts ?? settings.attempts) };
  }

  // Dropping a step changes the plan, which is what settles its failure.
  const [task, result] = flags.drop
    ? (['04-plan', 'success'] as const)
    : ([isTask(state.next_task) ? state.next_task : '06-validate', 'blocked'] as const);
  const execution: Execution = {
    timestamp: new Date().toISOString(),
    task,
    result,
    artifacts_touched: [],
    notes,
    step_id: step,
  };
  await store.writeSettings(settings);
  await store.save({
    state: noted(state, notes),
    progress,
    entry: { at: run.executions?.length ?? 0, execution },
  });
}

function amendedSettings(settings: Settings, step: string | null, flags: ResumeFlags): Settings {
  const files = flags.widen?.map((given) => insideRepo('--widen', settings.repo, given));
  return {
    ...settings,
    maxSteps: flags.maxSteps ?? settings.maxSteps,
    dropped: step !== null && flags.drop ? [...settings.dropped, step] : settings.dropped,
    widened: step !== null && files ? [...settings.widened, { step, files }] : settings.widened,
    notes: flags.note ? [...settings.notes, flags.note] : settings.notes,
  };
}
