import type { Word } from '../../../workflows/issue/feedback.ts';
import { route } from '../../../workflows/issue/decide/route.ts';
import { type Phase, type Status } from '../../../workflows/issue/status.ts';
import { ALWAYS } from '../../../workflows/lifecycle/predicate.ts';
import {
  at,
  COURSE,
  onSimple,
  pullRequest,
  type Since,
  handedOff,
  HEAD,
  next,
  OTHER,
  PERSON,
  unclaimed,
  view,
} from './situations.ts';

const PLANNED = { plan: { commentId: 'plan', attempt: 1 }, pullRequest: null, handoffs: [] };
const ONLY_LEADS = { from: null, evidence: ALWAYS, role: { name: 'leads', members: ['lead'] } };

const merge = { says: 'merge' } as const;
const feedback = { says: 'feedback' } as const;
const review = { says: 'merge', source: 'GitHub', commit: HEAD } as const;
const asked = { blockedBy: 'agent_asks' };

test.each<[string, Phase[], Since, Phase]>([
  ['nothing', COURSE, {}, 'pmReview'],
  ['talk', COURSE, { words: [{ says: 'remark' }] }, 'pmReview'],
  ['feedback', COURSE, { words: [feedback] }, 'needsRevision'],
  [
    'feedback that was in the prompt',
    COURSE,
    { words: [feedback], record: { handled: { before: null, builtAt: at(11), ids: [] } } },
    'pmReview',
  ],
  ['feedback in mid-build', COURSE.slice(0, 2), { words: [feedback] }, 'building'],
  ['feedback in the queue', [...COURSE, 'readyToMerge', 'merging'], { words: [feedback] }, 'needsRevision'],
  ['`@pawl merge`', COURSE, { words: [merge] }, 'readyToMerge'],
  ['a review', COURSE, { words: [review] }, 'readyToMerge'],
  ['a review in the second of the handoff', COURSE, { words: [{ ...review, at: at(0) }] }, 'readyToMerge'],
  [
    'one that was there before the handoff',
    COURSE,
    { words: [{ ...review, at: at(0) }], record: { spentWords: ['w0'] } },
    'pmReview',
  ],
  ["a bot's review", COURSE, { words: [{ ...review, by: { ...PERSON, app: true } }] }, 'pmReview'],
  ['feedback and then an approval', COURSE, { words: [feedback, merge] }, 'needsRevision'],
  ['a review of stopped work', COURSE, { words: [review], record: { stoppedIn: 'move 3' } }, 'pmReview'],
  [
    'an approval and then Backlog and Todo',
    COURSE,
    { words: [merge], moves: ['other', 'readyForBuild'] },
    'pmReview',
  ],
  ['an approval without the label', COURSE, { words: [merge], isLabelled: false }, 'other'],
  ['moves among the started statuses', COURSE, { moves: ['building', 'merged', 'pmReview'] }, 'pmReview'],
  ['Backlog and then In Progress', COURSE, { moves: ['other', 'building'] }, 'other'],
  ['Todo from review', COURSE, { moves: ['readyForBuild'] }, 'needsRevision'],
  ['Todo after the merge', [...COURSE, 'merged'], { moves: ['readyForBuild'] }, 'readyForBuild'],
  [
    'Done with no pull request',
    COURSE.slice(0, 2),
    { moves: ['merged'], record: { pullRequest: null } },
    'other',
  ],
  ['an answer', ['building', 'blocked'], { words: [{ says: 'remark' }], record: asked }, 'readyForBuild'],
  [
    'an answer in a revision',
    [...COURSE, 'revising', 'blocked'],
    { words: [feedback], record: asked },
    'needsRevision',
  ],
  [
    'a comment from before the question',
    ['building', 'blocked'],
    { words: [feedback], record: { ...asked, spentWords: ['w0'] } },
    'blocked',
  ],
  [
    'talk about a failure',
    ['building', 'blocked'],
    { words: [{ says: 'remark' }], record: { blockedBy: 'error' } },
    'blocked',
  ],
  [
    '`@pawl merge` after a failed merge',
    [...COURSE, 'merging', 'blocked'],
    { words: [merge] },
    'readyToMerge',
  ],
])('on the simple board, %s', (_name, phases, since, phase) =>
  expect(view(onSimple(phases, since)).phase).toBe(phase),
);

test.each<[string, Since, Phase]>([
  ['`@pawl build`', { words: [{ says: 'build' }] }, 'readyForBuild'],
  ['a move to Todo', { moves: ['readyForBuild'] }, 'readyForBuild'],
  ['`@pawl build` from before the plan', { words: [{ says: 'build', at: at(8) }] }, 'readyForPlanning'],
  ['`@pawl build` by an edit', { words: [{ says: 'build', flaw: 'edited' }] }, 'readyForPlanning'],
  ['a reply', { words: [feedback] }, 'readyForPlanning'],
  ['`@pawl merge`', { words: [merge] }, 'planning'],
])('a plan that waits gets %s', (_name, since, phase) => {
  const waiting = onSimple(['planning'], { ...since, record: PLANNED, policy: { planApproval: true } });
  expect(view(waiting).phase).toBe(phase);
});

test.each<[string, Phase[], Since, object]>([
  ['a review of another commit', COURSE, { words: [{ ...review, commit: OTHER }] }, { why: 'older_commit' }],
  ['an edited approval', COURSE, { words: [{ ...merge, flaw: 'edited' }] }, { why: 'edited' }],
  ['an approval in mid-build', COURSE.slice(0, 2), { words: [merge] }, { why: 'not_handed_over' }],
  ['a drag to Done', COURSE, { moves: ['merged'] }, { why: 'done' }],
  [
    'feedback without the role',
    COURSE,
    { words: [feedback], policy: { rules: [{ ...ONLY_LEADS, to: 'needsRevision' }] } },
    { kind: 'role_needed', role: 'leads' },
  ],
])('%s is answered once', (_name, phases, since, notice) => {
  const situation = onSimple(phases, since);
  const step = next(situation);
  expect(step).toMatchObject({ do: 'comment', notice });
  expect(next({ ...situation, state: { said: { [step.key]: 'id' } } }).do).not.toBe('comment');
});

test.each([
  ['readyToMerge', 'guest', 'comment'],
  ['engineeringReview', 'guest', 'comment'],
  ['engineeringReview', 'Lead', 'move'],
])('with a role on %s, the review of %s leads to a %s', (to, login, step) => {
  const by = { id: null, name: login, login, app: false };
  const situation = onSimple(COURSE, {
    words: [{ ...review, by }],
    policy: { rules: [{ ...ONLY_LEADS, to }] },
  });
  const checks = { total: 0, pending: [], failed: [], failedIds: [] };
  expect(next({ ...situation, details: { readReviewState: { checks, changeRequest: null } } }).do).toBe(step);
});

test.each<[Status, boolean, string]>([
  ['readyForBuild', true, 'lookUp'],
  ['readyForBuild', false, 'leave'],
  ['building', true, 'leave'],
])('with no record, %s and a label that is %s lead to %s', (status, isLabelled, decision) => {
  const history = [
    { status: 'readyForBuild' as const, at: at(1) },
    { status, at: at(9) },
  ];
  expect(next({ ...unclaimed(status, { simple: { isLabelled } }), history }).do).toBe(decision);
});

test("a role's approval of an earlier commit does not vouch for someone else's of this one", () => {
  const situation = onSimple(COURSE, {
    words: [{ ...merge, id: 'earlier', at: at(3) }, merge],
    policy: { rules: [{ ...ONLY_LEADS, to: 'readyToMerge' }] },
  });
  const { phaseHistory, handoffs } = situation.record!;
  const byLead = { maker: { ...PERSON, id: 'lead' }, word: { source: 'Linear', commit: HEAD } } as const;
  phaseHistory.push({ id: 'earlier', status: 'readyToMerge', at: at(3), ...byLead });
  handoffs.push({ sha: OTHER, commentId: 'again', at: at(4) });
  const details = { readReviewState: { changeRequest: null } };
  expect(next({ ...situation, pullRequest: pullRequest({ head: OTHER }), details })).toMatchObject({
    notice: { kind: 'held', shortfall: { roles: [{ role: 'leads' }] } },
  });
});

test.each<[Phase[], Partial<Word>, Phase]>([
  [COURSE.slice(0, 2), feedback, 'readyForBuild'],
  [COURSE, feedback, 'needsRevision'],
  [COURSE, merge, 'readyToMerge'],
])('after %j, a stop is obeyed, and then %j from the same poll', (phases, word, phase) => {
  const situation = onSimple(phases, { words: [feedback, { says: 'stop' }, word] });
  situation.record!.handled.ids.push('w0');
  const { record, ...state } = next(situation).changes;
  expect([record.spentWords, record.stoppedIn]).toEqual([['w0', 'w1'], state.halt.span]);
  expect(view({ ...situation, record, state }).phase).toBe(phase);
});

describe('on the detailed board, a reply to Pawl', () => {
  const word = {
    id: 'w',
    says: 'feedback',
    source: 'Linear',
    by: PERSON,
    at: at(1).replace('.000', '.500'),
  } as const;
  const asking = { id: 'w', status: 'needsRevision', at: at(1), word: { source: 'Linear', commit: HEAD } };
  const app = { ...PERSON, app: true };

  test.each<[string, Status[], object, object, Phase]>([
    ['asks for a revision', [], {}, PERSON, 'needsRevision'],
    ["yields to a person's later move", ['engineeringReview'], {}, PERSON, 'engineeringReview'],
    ['yields to a later approval', ['engineeringReview', 'readyToMerge', 'merging'], {}, PERSON, 'merging'],
    ["does not yield to an app's move", ['engineeringReview'], {}, app, 'needsRevision'],
    ['does not yield to the handoff', ['prOpen', 'pmReview'], {}, PERSON, 'needsRevision'],
    ['does not ask twice', ['revising', 'pmReview'], { phaseHistory: [asking] }, PERSON, 'pmReview'],
    ['from before the upgrade starts nothing', [], { upgradedAt: at(9) }, PERSON, 'pmReview'],
  ])('%s', (_name, moves, record, maker, phase) => {
    const { issue, history, ...rest } = handedOff(moves, record);
    const situation = {
      ...rest,
      issue: { ...issue, words: [word] },
      history: history.map((move) => ({ ...move, maker })),
    };
    expect(view(situation).phase).toBe(phase);
  });
});

test.each([
  ['open', 'wait'],
  ['closed', 'leave'],
  ['merged', 'leave'],
] as const)('a blocked issue in Done whose pull request is %s leads to %s', (state, goal) => {
  const situation = onSimple([...COURSE, 'merging', 'blocked'], { moves: ['merged'] });
  expect(route(view({ ...situation, pullRequest: pullRequest({ state }) })).do).toBe(goal);
});

test.each<[Status[], Phase]>([
  [['other', 'readyForBuild'], 'pmReview'],
  [['readyForBuild'], 'needsRevision'],
])('after a handoff and %j, the issue does not stay in Todo', (moves, phase) => {
  const situation = onSimple(COURSE, { moves });
  expect([next(situation).do, view(situation).phase]).toEqual(['draw', phase]);
});

test('with no feedback to revise by, Pawl says once that it waits', () => {
  const situation = { ...onSimple([...COURSE, 'needsRevision']), details: { readFeedback: { ids: [] } } };
  const { key, notice } = next(situation);
  expect([notice, next({ ...situation, state: { said: { [key]: 'id' } } }).reason]).toEqual([
    { kind: 'feedback_needed' },
    'feedback',
  ]);
});

test.each<[string, Phase[], Since, string]>([
  ['a reply', ['building', 'blocked'], { words: [feedback] }, 'build'],
  ['a move to Todo', ['building', 'blocked'], { moves: ['readyForBuild'] }, 'children'],
  [
    "Pawl's move from Planning",
    ['planning', 'readyForBuild'],
    { record: { moves: [{ to: 'readyForBuild', attempt: 1 }] } },
    'build',
  ],
  [
    "a person's move from Planning",
    ['planning'],
    { moves: ['readyForBuild'], policy: { planApproval: true } },
    'children',
  ],
])('with sub-issues that were filed after work began, %s', (_name, phases, since, goal) => {
  const situation = onSimple(phases, { ...since, record: { ...PLANNED, host: 'host', ...since.record } });
  situation.issue.hasOpenChildren = true;
  expect(route(view(situation)).do).toBe(goal);
});
