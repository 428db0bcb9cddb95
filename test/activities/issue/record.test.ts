import { readRecord, recordAttachment } from '../../../activities/issue/record-codec.ts';
import { handedOff, HEAD, OTHER } from '../../workflows/issue/situations.ts';

const TIME = '2030-01-01T00:00:00.000Z';
const HANDLED = { before: TIME, builtAt: TIME, ids: ['0123456789'] };

/** Such records stand in people's issues for years. Never change this one: a new version gets a sample of its own. */
const VERSION_1 = {
  version: 1,
  owner: 'installation',
  attempt: 2,
  status: 'merging',
  host: 'host',
  repo: 'acme/shop',
  branch: 'pawl/eng-1',
  keptCommit: OTHER,
  plan: { commentId: 'plan', attempt: 1 },
  pullRequest: { number: 7, url: 'https://github.com/acme/shop/pull/7' },
  validated: { sha: HEAD, at: 1 },
  handoffs: [{ sha: HEAD, commentId: 'handoff', at: TIME, repairs: [{ sha: OTHER, at: 2 }] }],
  approval: { sha: HEAD, at: TIME, by: 'Reviewer' },
  mergingSince: 1,
  queue: { overruns: 1, silences: 2 },
  repair: { turns: 1, steps: [{ step: 'repair_complete', sha: OTHER, at: 2 }] },
  foundation: false,
  builder: {
    generation: 2,
    agentId: 'agent-2',
    provider: 'claude',
    model: 'model',
    action: 'resumed',
    originRunId: 'run-1',
    lastRunId: 'run-2',
    lastTurnKey: 'turn',
    replaces: { agentId: 'agent-1', reason: 'agent_not_found' },
  },
  fixes: 1,
  reviewRounds: 1,
  revisions: 3,
  revision: { ids: ['0123456789'], handled: HANDLED, checks: ['run:1', 'validate'] },
  handled: HANDLED,
  checks: { sha: HEAD, rerunAt: 1, seen: ['run:1'], toMend: ['run:1'] },
  ledger: {
    threads: { thread: { costUsd: 0.5, inputTokens: 10, outputTokens: null } },
    turns: 4,
    automaticRevisions: 1,
    time: 1000,
    grantedAt: { usd: 0, tokens: 0, turns: 0, automaticRevisions: 0, time: 0 },
  },
  blockedBy: 'over_budget',
  stoppedIn: 'span',
  session: { id: 'session', askId: 'ask' },
  moves: [{ to: 'merging', attempt: 2 }],
};

function read(stored: object) {
  const metadata = { pawl_issue: 'id', pawl_record: JSON.stringify(stored) };
  return readRecord({ id: 'id', records: [{ url: '', metadata }] });
}

test('a record of version 1 is read whole', () => {
  const { status, checks, ...same } = VERSION_1;
  const { toMend: toFix, ...sameChecks } = checks;
  const added = {
    version: 2,
    serial: 0,
    redBase: null,
    children: null,
    commentRounds: 0,
    pendingHandoff: null,
  };
  expect(read(VERSION_1)).toEqual({ ...same, ...added, phase: status, checks: { ...sameChecks, toFix } });
});

test('a record of version 2 is read whole', () => {
  const pendingHandoff = { key: 'key', sha: OTHER, revision: VERSION_1.revision, wasMissed: true };
  const stored = { ...read(VERSION_1), serial: 7, pendingHandoff };
  expect(read(stored)).toEqual(stored);
});

test.each([{ version: 2 }, { version: 3 }, { branch: '--force' }, { attempt: 'one' }])(
  'a record with %j is not trusted',
  (change) => {
    expect(read({ ...VERSION_1, ...change })).toBe('unreadable');
  },
);

test('a record comes back whole, under the URL that it was first stored with', () => {
  const { record } = handedOff([]);
  const stored = recordAttachment({ id: 'id', url: 'https://linear.app/old', records: [] }, record);
  const again = recordAttachment({ id: 'id', url: 'https://linear.app/renamed', records: [stored] }, record);
  expect([readRecord({ id: 'id', records: [again] }), again.url]).toEqual([
    record,
    'https://linear.app/old#pawl',
  ]);
  expect(readRecord({ id: 'the issue that it was moved to', records: [again] })).toBeNull();
});
