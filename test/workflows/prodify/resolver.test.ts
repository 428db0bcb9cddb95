import fc from 'fast-check';
import { summariseLog } from '../../../workflows/prodify/history.ts';
import { type Facts, resolve } from '../../../workflows/prodify/resolver.ts';
import { FRESH_STATE, TASKS } from '../../../workflows/prodify/state.ts';

const [T1, T2, T3, T4, T5, T6] = TASKS;
const decide = (state: object, facts: Partial<Facts> = {}) =>
  resolve({ state: { ...FRESH_STATE, ...state }, history: null, report: null, steps: null, ...facts });
const steps = ['a', 'b'];
const planned = { last_completed_task: T4, next_task: T5 };
const awaiting = {
  status: 'awaiting_validation',
  last_completed_task: T5,
  next_task: T6,
  selected_refactor_step: 'b',
  completed_step_ids: ['a'],
};
const failed = { ...awaiting, status: 'failed', next_task: T5 };
const validated = { last_completed_task: T6, next_task: T5, completed_step_ids: ['a'] };
const complete = { ...validated, status: 'complete', next_task: null, completed_step_ids: steps };
const report = (verdict: 'PASS' | 'FAIL' | null) => ({ steps, report: { verdict, step: null } });
const log = (task: string, result: string, step_id?: string) => ({
  steps,
  history: summariseLog([{ task, result, step_id }]),
});

test.each([
  ['a fresh start', {}, ['dispatch', T1, 'fresh_start_ready', 'state already runnable', []]],
  [
    'mid-pipeline',
    { last_completed_task: T3, next_task: T4 },
    ['dispatch', T4, 'linear_pipeline_ready', 'state already runnable', []],
  ],
  [
    'awaiting validation',
    awaiting,
    ['dispatch', T6, 'validation_required_now', 'run Task 06 before any new refactor step', []],
  ],
  [
    'a failed validation',
    failed,
    [
      'retry',
      T5,
      'retry_failed_selected_step',
      'correct the failure cause first',
      ['selected_refactor_step must remain b'],
    ],
  ],
  [
    'schema drift',
    { current_task: T1, completed_step_ids: undefined },
    [
      'stop_blocked',
      null,
      'run_state_schema_incomplete',
      'add the required completed_step_ids field',
      ['completed_step_ids'],
    ],
  ],
  ['completion', complete, ['stop_complete', null, 'workflow_complete', 'none', []]],
])('all five fields for %s', (_name, state, fields) => {
  expect(Object.values(decide(state))).toEqual(fields);
});

test.each<[string, object, Partial<Facts>, string]>([
  [
    'a mistyped field, before the status',
    { status: 'odd', completed_step_ids: 'a' },
    {},
    'stop_blocked run_state_schema_incomplete',
  ],
  ['an unknown status', { status: 'odd' }, {}, 'stop_failed unsupported_status'],
  ['a task out of order', { next_task: T3 }, {}, 'stop_blocked refactor_step_unresolvable'],
  [
    'a selected step',
    { ...planned, selected_refactor_step: 'b' },
    { steps },
    `dispatch ${T5} refactor_step_ready`,
  ],
  ['no selection', planned, { steps }, `dispatch ${T5} refactor_step_ready`],
  [
    'a placeholder as the selection',
    { ...planned, selected_refactor_step: 'TBD' },
    { steps },
    `dispatch ${T5} refactor_step_ready`,
  ],
  ['no step to take', planned, { steps: [] }, 'stop_blocked refactor_step_unresolvable'],
  [
    'a step that is not planned',
    { ...planned, selected_refactor_step: 'z' },
    { steps },
    'stop_blocked refactor_step_unresolvable',
  ],
  ['a blank report before any validation', planned, report(null), `dispatch ${T5} refactor_step_ready`],
  [
    'an interrupted task',
    { status: 'running', current_task: T2, next_task: T4 },
    {},
    `resume ${T2} resume_interrupted_task`,
  ],
  ['running with no task', { status: 'running' }, {}, 'stop_failed running_without_current_task'],
  [
    'awaiting with no step',
    { ...awaiting, selected_refactor_step: null },
    {},
    'stop_failed invalid_awaiting_validation_state',
  ],
  [
    'awaiting before 05',
    { ...awaiting, last_completed_task: T4 },
    {},
    'stop_failed invalid_awaiting_validation_state',
  ],
  [
    'awaiting, with the last report still there',
    awaiting,
    report('FAIL'),
    `dispatch ${T6} validation_required_now`,
  ],
  ['a blocker', { status: 'blocked', notes: ['old', 'No key.'] }, {}, 'stop_blocked No key.'],
  [
    'a failed analysis',
    { status: 'failed', last_completed_task: T1, next_task: T2 },
    {},
    `retry ${T2} retry_failed_task`,
  ],
  ['a failure with no target', { ...failed, next_task: null }, {}, 'stop_failed retry_target_unresolvable'],
  [
    'a retry of a completed step',
    { ...failed, selected_refactor_step: 'a' },
    log(T6, 'failed', 'b'),
    'stop_failed selected_step_already_completed',
  ],
  [
    'a skip after a failure',
    { ...failed, next_task: null },
    log(T6, 'failed', 'c'),
    'stop_failed illegal_skip_after_failure',
  ],
  ['a log that names no step', failed, log(T6, 'failed'), `retry ${T5} retry_failed_selected_step`],
  [
    'complete with a next task',
    { ...complete, next_task: T5, current_task: T5 },
    {},
    'stop_failed complete_state_not_terminal',
  ],
  [
    'complete with a current task',
    { ...complete, current_task: T6 },
    {},
    'stop_failed invalid_complete_state',
  ],
  [
    'complete, with a log that stops early',
    complete,
    log(T2, 'success'),
    'stop_blocked state_history_conflict',
  ],
  ['fresh, with a log of later tasks', {}, log(T3, 'success'), 'stop_blocked state_history_conflict'],
  ['a PASS with steps left', validated, report('PASS'), `dispatch ${T5} refactor_step_ready`],
  [
    'a PASS with none left',
    { ...validated, completed_step_ids: steps },
    report('PASS'),
    'stop_complete workflow_complete',
  ],
  [
    'a FAIL in the report',
    { ...validated, selected_refactor_step: 'b' },
    report('FAIL'),
    `retry ${T5} retry_failed_selected_step`,
  ],
  ['a blank report', validated, report(null), 'stop_blocked validation_inconclusive'],
  [
    'a missing report',
    { ...validated, selected_refactor_step: 'b' },
    { steps },
    'stop_blocked validation_inconclusive',
  ],
  [
    '05 done, and no sign of 06',
    { ...failed, status: 'ready' },
    report('PASS'),
    'stop_blocked validation_inconclusive',
  ],
])('%s', (_name, state, facts, expected) => {
  const { decision, resolved_task, reason } = decide(state, facts);
  expect([decision, resolved_task, reason].filter(Boolean).join(' ')).toBe(expected);
});

const task = fc.constantFrom(null, ...TASKS, T5, T6);
const step = fc.constantFrom(null, 'a', 'b');
const situation = fc.record({
  state: fc.record({
    current_task: fc.oneof(fc.constant(null), task),
    last_completed_task: task,
    next_task: fc.oneof(fc.constant(null), task),
    selected_refactor_step: step,
    completed_step_ids: fc.subarray(steps),
    status: fc.constantFrom('ready', 'running', 'awaiting_validation', 'blocked', 'failed', 'complete'),
  }),
  history: fc.option(
    fc
      .array(fc.record({ task, result: fc.constantFrom('success', 'failed'), step_id: step }), {
        maxLength: 3,
      })
      .map(summariseLog),
  ),
  report: fc.option(fc.record({ verdict: fc.constantFrom('PASS' as const, 'FAIL' as const, null), step })),
  steps: fc.constant(steps),
});
const situations = fc
  .sample(situation, { seed: 1, numRuns: 20_000 })
  .map((facts) => ({ ...facts, ...resolve(facts) }));

test('whatever the state file holds, it decides', () => {
  const field = fc.constantFrom(...Object.keys(FRESH_STATE));
  const state = fc.oneof(
    fc.jsonValue(),
    fc.tuple(field, fc.jsonValue()).map(([name, value]) => ({ ...failed, [name]: value })),
  );
  const decides = (raw: unknown) =>
    expect(resolve({ state: raw, history: null, report: null, steps }).decision).toMatch(/^\w+$/);
  fc.assert(fc.property(state, decides), { seed: 1, numRuns: 500 });
});

test('it never starts another step while one has failed', () => {
  const started = situations.filter(
    ({ history, decision, resolved_task }) =>
      history?.failedStep && resolved_task === T5 && decision !== 'resume',
  );
  const taken = ({ state }: (typeof started)[number]) =>
    [state.selected_refactor_step, ...steps].find(
      (id) => id !== null && !state.completed_step_ids.includes(id),
    );
  expect(started.length).toBeGreaterThan(10);
  expect(started.filter((one) => taken(one) !== one.history?.failedStep)).toEqual([]);
});

test('it never completes without a PASS', () => {
  const completed = situations.filter(({ decision }) => decision === 'stop_complete');
  const hasPass = ({ state, report: found, history }: (typeof completed)[number]) =>
    !history?.failedStep &&
    (found && state.last_completed_task === T6
      ? found.verdict === 'PASS'
      : state.completed_step_ids.length > 0);
  expect(completed.length).toBeGreaterThan(10);
  expect(completed.filter((one) => !hasPass(one))).toEqual([]);
});
