import type { Word } from '../../../workflows/issue/feedback.ts';
import type { IssueRecord } from '../../../workflows/issue/record.ts';
import { type Phase, simpleStatusFor, type Status } from '../../../workflows/issue/status.ts';
import { ALWAYS } from '../../../workflows/lifecycle/predicate.ts';
import {
  at,
  facts,
  handedOff,
  HEAD,
  next,
  OTHER,
  PERSON,
  type Situation,
  unclaimed,
  view,
} from './situations.ts';

interface Since {
  words?: Partial<Word>[];
  /** People's moves, from second 20 on. */
  moves?: Status[];
  record?: Partial<IssueRecord>;
  policy?: object;
  isLabelled?: boolean;
}

const COURSE: Phase[] = ['readyForBuild', 'building', 'prOpen', 'pmReview'];
const PLANNED = { plan: { commentId: 'plan', attempt: 1 }, pullRequest: null, handoffs: [] };
const ONLY_LEADS = { from: null, evidence: ALWAYS, role: { name: 'leads', members: ['lead'] } };

/** Handed over at second 0, and brought through these phases by Pawl. Words are said from second 10 on. */
function onSimple(
  phases: Phase[],
  { words = [], moves = [], record, policy, isLabelled = true }: Since = {},
): Situation {
  const phase = phases.at(-1)!;
  const trail = phases.map((status, index) => ({ id: `move ${index}`, status, at: at(index - 2) }));
  const said = words.map(
    (word, index) => ({ id: `w${index}`, source: 'Linear', by: PERSON, at: at(10 + index), ...word }) as Word,
  );
  const base = handedOff([], {
    phase,
    board: 'simple',
    isFlagged: phase === 'blocked',
    trail,
    boardReadAt: at(5),
    ...record,
  });
  const issue = facts(moves.at(-1) ?? simpleStatusFor(phase), {
    simple: { isLabelled },
    closed: moves.at(-1) === 'merged',
    plannedAt: at(9),
    words: said.filter(({ source }) => source === 'Linear'),
  });
  return {
    ...base,
    issue: { ...issue, policy: { ...issue.policy, board: 'simple', engineeringReview: false, ...policy } },
    history: moves.map((status, index) => ({ status, at: at(20 + index * 10), maker: PERSON })),
    pullWords: said.filter(({ source }) => source === 'GitHub'),
  };
}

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
    { words: [{ ...review, at: at(0) }], record: { heard: ['w0'] } },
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
    { words: [feedback], record: { ...asked, heard: ['w0'] } },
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
