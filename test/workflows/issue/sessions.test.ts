import fc from 'fast-check';
import { takeUp } from '../../../workflows/issue/decide/attempt.ts';
import { newRecord } from '../../../workflows/issue/record.ts';
import { asksToActOn, judgeAsk } from '../../../workflows/issue/sessions/judge.ts';
import { KNOWN_STATUSES } from '../../../workflows/issue/status.ts';
import { ALWAYS } from '../../../workflows/lifecycle/predicate.ts';
import { at, facts, handedOff, pullRequest, unclaimed, view } from './situations.ts';

const lead = { id: 'lead', name: 'Lead', app: false };
const ask = (kind, by = lead) => ({ id: kind, kind, by, point: null });
const { policy } = facts('other');

/** Pawl's issue, with no pull request, that went through these statuses. */
const through = (statuses, record = {}, changes = {}) => ({
  ...unclaimed(statuses.at(-1), changes),
  record: { ...newRecord('ours', statuses.at(-1)), ...record },
  history: statuses.map((status, index) => ({ status, at: at(index) })),
});
const unlabelled = { simple: { isLabelled: false } };
const planned = { plan: { commentId: 'plan', attempt: 1 } };
const toApprove = { planCommentId: 'plan', policy: { ...policy, planApproval: true } };

const outcome = (asked, situation, stopped) => {
  const verdict = judgeAsk(asked, view({ ...situation, state: { halt: stopped ? { span: 'span' } : null } }));
  return verdict.to ?? verdict.refusal?.reason ?? verdict.do;
};

test.each([
  ['in the backlog', unclaimed('other'), 'readyForBuild', 'readyForBuild'],
  ['that needs a plan', unclaimed('other', { requiresPlan: true }), 'readyForPlanning', 'readyForPlanning'],
  ['that a person began', unclaimed('building'), 'readyForBuild', 'readyForBuild'],
  ['that a person has in review', unclaimed('pmReview'), 'not_ours', 'not_ours'],
  ['in In Review, with no label', unclaimed('pmReview', unlabelled), 'not_ours', 'not_ours'],
  ['in Todo, with no label', unclaimed('readyForBuild', unlabelled), 'readyForBuild', 'readyForBuild'],
  ['that is canceled', unclaimed('other', { closed: true }), 'finished', 'finished'],
  ['out of scope', unclaimed('other', { inScope: false }), 'out_of_scope', 'out_of_scope'],
  ['of another Pawl', through(['building'], { owner: 'x' }), 'other_installation', 'other_installation'],
  ['being built', through(['building']), 'passOn', 'passOn'],
  ['whose plan awaits approval', through(['planning'], planned, toApprove), 'join', 'readyForPlanning'],
  [
    'in Plan Review',
    through(['planning', 'other'], planned, toApprove),
    'readyForPlanning',
    'readyForPlanning',
  ],
  ['blocked in planning', through(['planning', 'blocked']), 'readyForPlanning', 'readyForPlanning'],
  ['blocked in its build', through(['building', 'blocked']), 'readyForBuild', 'readyForBuild'],
  [
    'over budget',
    through(['building', 'blocked'], { blockedBy: 'over_budget' }),
    'over_budget',
    'over_budget',
  ],
  ['blocked in a revision', handedOff(['revising', 'blocked']), 'needsRevision', 'needsRevision'],
  [
    'whose pull request was closed',
    handedOff(['blocked'], { blockedBy: 'pr_closed' }),
    'readyForBuild',
    'readyForBuild',
  ],
  ['in review', handedOff([]), 'join', 'needsRevision'],
  ['in the merge queue', handedOff(['readyToMerge', 'merging']), 'join', 'needsRevision'],
  [
    'just merged',
    { ...handedOff(['merging']), pullRequest: pullRequest({ state: 'merged' }) },
    'finished',
    'finished',
  ],
])('a delegation of an issue %s, and a message on it', (_name, situation, onDelegation, onMessage) => {
  expect([outcome(ask('delegation'), situation, false), outcome(ask('message'), situation, false)]).toEqual([
    onDelegation,
    onMessage,
  ]);
});

test("an order to merge or to stop starts nothing on a person's issue", () => {
  for (const status of ['other', 'readyForBuild', 'building', 'pmReview'])
    for (const issue of [unclaimed(status), unclaimed(status, unlabelled)])
      expect(['merge', 'stop'].map((kind) => outcome(ask(kind), issue))).toEqual([
        'nothing_to_merge',
        'stop',
      ]);
});

test('a message takes up what a stop ended', () => {
  expect(outcome(ask('message'), through(['building']), true)).toBe('readyForBuild');
  expect(outcome(ask('message'), handedOff(['needsRevision', 'revising']), true)).toBe('needsRevision');
});

test('where a role is needed, only someone known to have it starts work, and anyone stops it', () => {
  const rules = [
    { from: null, to: 'readyForBuild', evidence: ALWAYS, role: { name: 'leads', members: ['lead'] } },
  ];
  const issue = unclaimed('other', { policy: { ...policy, rules } });
  const askers = [lead, { ...lead, id: 'other' }, null];
  expect(askers.map((by) => outcome(ask('delegation', by), issue, false))).toEqual([
    'readyForBuild',
    'role',
    'role',
  ]);
  expect(outcome(ask('stop', null), issue, false)).toBe('stop');
});

test('no ask moves an issue towards its merge, or past a plan that awaits approval', () => {
  const statuses = fc.array(fc.constantFrom(...KNOWN_STATUSES, 'other'), { minLength: 1, maxLength: 4 });
  const kinds = fc.constantFrom('delegation', 'message');
  fc.assert(
    fc.property(statuses, kinds, fc.boolean(), (moves, kind, stopped) => {
      expect(outcome(ask(kind), handedOff(moves), stopped)).not.toMatch(/merg|review/i);
      const aside = moves.filter((status) => status === 'other' || status === 'blocked');
      const awaiting = through(['planning', ...aside], planned, toApprove);
      expect(outcome(ask(kind), awaiting, stopped)).not.toBe('readyForBuild');
    }),
    { seed: 9 },
  );
});

test('a stop voids what was asked before it, and nothing is acted on twice', () => {
  const asks = ['delegation', 'stop', 'message'].map((kind) => ask(kind));
  expect(asksToActOn(asks, []).map(({ id }) => id)).toEqual(['stop', 'message']);
  expect(asksToActOn(asks, ['stop']).map(({ id }) => id)).toEqual(['message']);
});

test.each([
  ["a person's move, as a webhook tells it", { heard: lead, apps: { lead: false } }, true],
  ['a move that only a webhook tells of, until Linear is asked', { heard: lead }, false],
  ["a person's move, as polling finds it", { history: lead }, true],
  ["an app's move that a webhook names as a user's", { heard: lead, history: { ...lead, app: true } }, false],
  ['a move by nobody known', {}, false],
])('whether more budget is granted by %s', (_name, { heard, history, apps = {} }, grants) => {
  const situation = through(['building', 'blocked', 'readyForBuild'], {
    blockedBy: 'over_budget',
    phase: 'blocked',
  });
  const { ledger } = situation.record;
  ledger.automaticRevisions = 5;
  Object.assign(situation.history[2], { actor: heard, maker: history });
  expect(takeUp(view({ ...situation, state: { apps } })).record.ledger !== ledger).toBe(grants);
});
