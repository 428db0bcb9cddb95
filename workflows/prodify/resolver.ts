import type { History } from './history.ts';
import { isTask, openSteps, parseState, type RunState, stepToWorkOn, type Task, TASKS } from './state.ts';

export interface Facts {
  /** `run_state.json` as parsed, or null if it is missing or no JSON. */
  state: unknown;
  history: History | null;
  /** Null without a report. The verdict is null where it holds none, and the step where it names none. */
  report: { verdict: 'PASS' | 'FAIL' | null; step: string | null } | null;
  /** The ids of the steps that the run is to do, in order. Null without a plan. */
  steps: string[] | null;
}

export interface Resolution {
  decision: 'dispatch' | 'resume' | 'retry' | 'stop_complete' | 'stop_blocked' | 'stop_failed';
  resolved_task: Task | null;
  reason: string;
  resume_condition: string;
  state_requirements: string[];
}

export type EndStatus = 'completed' | 'blocked' | 'failed';

/** How a run has ended, by the decision that stops it. */
export const END_STATUS: Partial<Record<Resolution['decision'], EndStatus>> = {
  stop_complete: 'completed',
  stop_blocked: 'blocked',
  stop_failed: 'failed',
};

const resolution =
  (decision: Resolution['decision'], resolved_task: Task | null = null) =>
  (reason: string, resume_condition: string, ...state_requirements: string[]): Resolution => ({
    decision,
    resolved_task,
    reason,
    resume_condition,
    state_requirements,
  });
const blocked = resolution('stop_blocked');
const failed = resolution('stop_failed');
const dispatch = (task: Task, reason: string): Resolution =>
  resolution('dispatch', task)(reason, 'state already runnable');
const complete = (): Resolution => resolution('stop_complete')('workflow_complete', 'none');
const conflict = (): Resolution =>
  blocked('state_history_conflict', 'make the state agree with the log and the report', 'run_state.json');
const inconclusive = (): Resolution =>
  blocked('validation_inconclusive', 'run validation again, or repair its report', 'validation_report.md');
const unresolvable = (...needs: string[]): Resolution =>
  blocked('refactor_step_unresolvable', 'repair plan or state', ...needs);
const unreconciled = (reason: string, ...needs: string[]): Resolution =>
  failed(reason, 'reconcile state manually', ...needs);
const retryStep = (step: string): Resolution =>
  resolution('retry', '05-refactor')(
    'retry_failed_selected_step',
    'correct the failure cause first',
    `selected_refactor_step must remain ${step}`,
  );

/** What a run does next. It decides from these facts alone, and changes nothing. */
export function resolve(facts: Facts): Resolution {
  const parsed = parseState(facts.state);
  if ('faulty' in parsed) {
    const { faulty } = parsed;
    const condition = `add the required ${faulty.join(', ')} field${faulty.length > 1 ? 's' : ''}`;
    return blocked('run_state_schema_incomplete', condition, ...faulty);
  }
  const { state } = parsed;
  switch (state.status) {
    case 'ready':
      return whenReady(state, facts);
    case 'running':
      return whenRunning(state, facts);
    case 'awaiting_validation':
      return state.next_task === '06-validate' && canValidate(state)
        ? validateNow()
        : failed(
            'invalid_awaiting_validation_state',
            'repair invalid loop state',
            'next_task',
            'selected_refactor_step',
            'last_completed_task',
          );
    case 'blocked':
      return blocked(state.notes.at(-1) ?? 'blocked_without_note', 'resolve blocker, then recompute');
    case 'failed':
      return whenFailed(state, facts);
    case 'complete':
      return whenComplete(state, facts);
    default:
      return failed('unsupported_status', 'set a supported status', 'status');
  }
}

function canValidate(state: RunState): boolean {
  return state.selected_refactor_step !== null && state.last_completed_task === '05-refactor';
}

function validateNow(): Resolution {
  return resolution('dispatch', '06-validate')(
    'validation_required_now',
    'run Task 06 before any new refactor step',
  );
}

function whenReady(state: RunState, facts: Facts): Resolution {
  const { next_task: next, last_completed_task: last } = state;
  if (next === '06-validate' && canValidate(state)) return validateNow();
  if (last === '05-refactor') return inconclusive();
  if (last === '06-validate' && (next === '05-refactor' || next === null))
    return afterValidation(state, facts);
  const follows = last === null ? TASKS[0] : isTask(last) && TASKS[TASKS.indexOf(last) + 1];
  if (!isTask(next) || next !== follows) return unresolvable('next_task');
  if (next === '05-refactor') return startStep(state, facts);
  if (last !== null) {
    const isBehind = facts.history?.tasks.some((task) => task > next) ?? false;
    return isBehind ? conflict() : dispatch(next, 'linear_pipeline_ready');
  }
  if (state.current_task !== null && state.current_task !== next) return conflict();
  if (facts.history === null || facts.history.length === 0) return dispatch(next, 'fresh_start_ready');
  return facts.history.tasks.some((task) => task > next)
    ? conflict()
    : dispatch(next, 'linear_pipeline_ready');
}

function startStep(state: RunState, { steps, history }: Facts): Resolution {
  const step = stepToWorkOn(state, steps ?? []);
  if (step === null) return unresolvable('refactor_plan.md');
  if ((state.selected_refactor_step ?? step) !== step) return unresolvable('selected_refactor_step');
  return skipsFailure(step, history) ? conflict() : dispatch('05-refactor', 'refactor_step_ready');
}

function afterValidation(state: RunState, facts: Facts): Resolution {
  const selected = state.selected_refactor_step;
  const open = selected !== null && !state.completed_step_ids.includes(selected) ? selected : null;
  const report = reportOf(state, facts);
  if (report === null)
    return open === null && state.completed_step_ids.length > 0 ? startStep(state, facts) : inconclusive();
  if (report.verdict === null) return inconclusive();
  if (report.verdict === 'FAIL') {
    if (open === null || (report.step ?? open) !== open || skipsFailure(open, facts.history))
      return conflict();
    return facts.steps?.includes(open) ? retryStep(open) : unresolvable('selected_refactor_step');
  }
  if (!recordsPass(state, report.step)) return conflict();
  if (open === null && facts.steps?.length && openSteps(state, facts.steps).length === 0)
    return facts.history?.failedStep ? conflict() : complete();
  return startStep({ ...state, selected_refactor_step: open }, facts);
}

function whenRunning(
  { current_task: task, selected_refactor_step: step }: RunState,
  { history }: Facts,
): Resolution {
  if (!isTask(task)) return unreconciled('running_without_current_task', 'current_task');
  if (step !== null && skipsFailure(step, history)) return conflict();
  return resolution('resume', task)('resume_interrupted_task', 'resume the interrupted task only');
}

function whenFailed(state: RunState, { history, steps }: Facts): Resolution {
  const { selected_refactor_step: step, next_task: next, last_completed_task: last } = state;
  if (step !== null && state.completed_step_ids.includes(step))
    return unreconciled('selected_step_already_completed', 'selected_refactor_step');
  if (step !== null && skipsFailure(step, history))
    return unreconciled(
      'illegal_skip_after_failure',
      `selected_refactor_step must be ${history?.failedStep}`,
    );
  const isPlanned = step !== null && (steps === null || steps.includes(step));
  if (next === '05-refactor' && isPlanned) return retryStep(step);
  const follows = isTask(next) && last === (TASKS[TASKS.indexOf(next) - 1] ?? null);
  if (follows && next !== '05-refactor' && (next !== '06-validate' || isPlanned))
    return resolution('retry', next)('retry_failed_task', 'correct the failure cause first');
  return unreconciled('retry_target_unresolvable', 'next_task', 'selected_refactor_step');
}

function whenComplete(state: RunState, facts: Facts): Resolution {
  if (state.next_task !== null) return unreconciled('complete_state_not_terminal', 'next_task');
  if (state.current_task !== null) return unreconciled('invalid_complete_state', 'current_task');
  const { history } = facts;
  if (history?.failedStep || (history?.length && !history.tasks.includes('06-validate'))) return conflict();
  const report = state.last_completed_task === '06-validate' ? reportOf(state, facts) : null;
  if (report?.verdict === 'FAIL') return conflict();
  const hasPassed = report === null ? state.completed_step_ids.length > 0 : report.verdict === 'PASS';
  return hasPassed ? complete() : inconclusive();
}

/** A report on a step that the plan no longer holds says nothing of this run. */
function reportOf(state: RunState, { report, steps }: Facts): Facts['report'] {
  if (report === null || report.step === null || steps === null) return report;
  return [...steps, ...state.completed_step_ids].includes(report.step) ? report : null;
}

function recordsPass({ completed_step_ids: completed }: RunState, step: string | null): boolean {
  return step === null ? completed.length > 0 : completed.includes(step);
}

function skipsFailure(step: string, history: History | null): boolean {
  return (history?.failedStep ?? step) !== step;
}
