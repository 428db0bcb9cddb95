import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type CursorStandIn, startCursor } from '../../sandbox/cursor/index.ts';
import type { Script } from '../../sandbox/model/index.ts';
import {
  addsToList,
  approve,
  blockedBy,
  isMerged,
  keepsBothSides,
  teamWithRepos,
  TEST_SCRIPT,
  writes,
} from '../e2e/queue-team.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';
import { gate, type Play } from '../support/puppet/puppeteer.ts';

let cursor: CursorStandIn;

/** Adds a line to the list, and repairs as its prompt tells it to. A careless one leaves the markers in. */
const cloudBuilder: Script = ({ prompt, toolResults: [output] }) => {
  if (output !== undefined) return { text: `Pushed ${output.trim().split('\n').at(-1)}.` };
  const git = 'git -c user.name=Cursor -c user.email=cursor@example.com';
  const resolve = prompt.includes('Careless')
    ? 'true'
    : "grep -v '^[<=>]\\{7\\}' src/list.txt > list; mv list src/list.txt";
  const command = prompt.includes('Resolve the conflicts in')
    ? `git fetch; ${git} merge origin/main; ${resolve}; ${git} commit -am Merge; git push; git rev-parse HEAD`
    : 'echo cloud >> src/list.txt';
  return { tool: 'Bash', input: { command } };
};

const { team, repo } = teamWithRepos(
  {
    ignored: {},
    spent: {},
    tangled: {},
    first: {},
    cloud: { checks: ['test'], validate: [TEST_SCRIPT, '! grep -r UNTIDY src'] },
  },
  {
    config(config) {
      config.limits.repairAttempts = 1;
      config.agent.concurrency = 1;
      config.agent.providers = [{ provider: 'cursor', label: 'cloud', models: { builder: 'composer-2' } }];
    },
    async prepare({ dir, sandbox }) {
      const cloneUrl = sandbox.info.github.cloneUrl.replace('shop', 'cloud');
      cursor = await startCursor({ script: cloudBuilder, cloneUrl });
      await appendFile(
        join(dir, '.env'),
        `CURSOR_BACKEND_URL=${cursor.url}\nCURSOR_API_KEY=${cursor.apiKey}\n`,
      );
    },
  },
);
afterAll(() => cursor.close());

async function blocked(issue: TeamIssue) {
  await approve(issue);
  return `${await blockedBy(issue)}\n${await issue.lastComment()}`;
}

test('a repair passes neither by an ignored file nor with a change to CI', async () => {
  const { git, inReview } = repo('ignored');
  const tries = [
    writes({ 'src/local.txt': 'def price\n', 'src/note.txt': '' }),
    writes({ 'src/cart.txt': 'use cost\n', '.github/workflows/ci.yml': '' }),
  ];
  const issue = await inReview({
    agent: { build: writes({ 'src/cart.txt': 'use price\n' }), repair: (turn) => tries[turn.index]!(turn) },
  });
  await git.push('main', { 'src/lib.txt': 'def cost\n', '.gitignore': 'local.txt\n' });
  expect(await blocked(issue)).toMatch(/^repair_failed[^]*undefined: price/);
  expect(await blocked(issue)).toMatch(/^repair_failed[^]*CI files[^]*`.github\/workflows\/ci.yml`/);
  expect(await issue.headlines()).not.toContain('Repaired');
});

test('a second conflict finds the cap on repairs spent', async () => {
  const { git, inReview } = repo('spent');
  const repair: Play = async (turn) => {
    await git.push('main', { 'src/list.txt': 'first\nyet another\n' });
    return keepsBothSides(turn);
  };
  const issue = await inReview({ agent: { build: addsToList, repair } });
  await git.push('main', { 'src/list.txt': 'first\nother\n' });
  expect(await blocked(issue)).toMatch(/^repairs_spent[^]*`src\/list.txt`/);
  expect(issue.turns('repair')).toHaveLength(1);
});

test('conflicts in too many files go to a person, and to no agent', async () => {
  const { git, inReview } = repo('tangled');
  const files = (text: string) =>
    Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`src/${n}.txt`, text]));
  const issue = await inReview({ agent: { build: writes(files('ours\n')) } });
  await git.push('main', files('theirs\n'));
  expect(await blocked(issue)).toMatch(/^merge_conflict[^]*more than 50 files/);
  expect(issue.turns('repair')).toEqual([]);
});

test('a repair gets the next free agent slot, ahead of an urgent build that asked first', async () => {
  const { git, inReview, issue: file } = repo('first');
  const asksForSlot = (issue: TeamIssue) =>
    issue.until('to ask for a slot', async () =>
      (await issue.described())?.raw.pendingActivities?.some(
        ({ activityType }) => activityType?.name === 'runBuilder',
      ),
    );
  const repaired = await inReview({ priority: 4, agent: { build: addsToList, repair: keepsBothSides } });
  await git.push('main', { 'src/list.txt': 'first\nother\n' });
  const slot = gate();
  const busy = await file({
    status: 'Ready for Build',
    agent: { build: () => slot.opened.then(() => 'BLOCKED: how?') },
  });
  await busy.turn('build');
  const urgent = await file({ status: 'Ready for Build', priority: 1 });
  await asksForSlot(urgent);
  await approve(repaired);
  await asksForSlot(repaired);

  slot.open();
  await Promise.all([urgent.turn('build'), isMerged(repaired)]);
  expect(team.agents.turns.slice(-2).map(({ subject }) => subject)).toEqual([repaired.key, urgent.key]);
});

test("a cloud Builder's repair is checked where it was pushed, and merges only if it passes", async () => {
  const { git, inReview } = repo('cloud');
  const good = await inReview({ labels: ['cloud'] });
  const careless = await inReview({ labels: ['cloud'], title: 'Careless' });
  await git.push('main', { 'src/list.txt': 'first\nother\n' });
  expect(await blocked(careless)).toMatch(/^repair_failed[^]*pushed its repair[^]*Conflict markers are left/);

  await approve(good);
  await isMerged(good);
  expect(await good.headlines()).toEqual(['Ready for review', 'Repaired', 'Merged']);
  expect(await git.readFile('main', 'src/list.txt')).toBe('first\ncloud\nother\n');
});

test("a cloud Builder's repair that fails `validate` as the base does waits for the base, though its checks are green", async () => {
  const { git, inReview } = repo('cloud');
  const issue = await inReview({ labels: ['cloud'] });
  await git.push('main', { 'src/list.txt': 'first\nnewer\n', 'src/bad.txt': 'UNTIDY' });
  await approve(issue);
  await issue.waitsFor('base_red');
  await git.push('main', { 'src/bad.txt': 'mended' });
  await isMerged(issue);
  expect(await issue.headlines()).toEqual([
    'Ready for review',
    'Repaired',
    'Waiting for the base branch',
    'Merged',
  ]);
});
