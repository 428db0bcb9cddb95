import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type CursorStandIn, startCursor } from '../../sandbox/cursor/index.ts';
import type { Script } from '../../sandbox/model/index.ts';
import { ownFile, type TeamIssue } from '../e2e/team-issue.ts';
import { sharedTeam } from '../e2e/team.ts';
import { forEver } from '../support/puppet/puppeteer.ts';

let cursor: CursorStandIn;

/** Adds a line to a file of the issue's own. */
const script: Script = ({ prompt, prompts, toolResults }) => {
  const key = /ENG-\d+/.exec(prompt)![0];
  const more = prompt.includes('Touch the workflows')
    ? '; mkdir -p .github/workflows; touch .github/workflows/ci.yml'
    : '';
  return toolResults.length === 0
    ? { tool: 'Bash', input: { command: `echo turn ${prompts.length} >> src/${key}.js${more}` } }
    : { text: '1. Done.' };
};

const team = sharedTeam(
  {
    config: (config) =>
      (config.agent.providers = [{ provider: 'cursor', label: 'cloud', models: { builder: 'composer-2' } }]),
  },
  async (team) => {
    cursor = await startCursor({ script, cloneUrl: team.sandbox.info.github.cloneUrl });
    await appendFile(
      join(team.dir, '.env'),
      `CURSOR_BACKEND_URL=${cursor.url}\nCURSOR_API_KEY=${cursor.apiKey}\n`,
    );
    const { viewer } = await team.person.linear.graphql<any>('{ viewer { email } }');
    await team.configure((config) => (config.legacy = { authors: [viewer.email] }));
  },
);
afterAll(() => cursor.close());

const metadataOf = async (issue: TeamIssue) => (await team.person.linear.attachments(issue.id))[0]!.metadata;

async function revise(issue: TeamIssue, feedback = 'Please change it') {
  const count = async () => (await issue.headlines()).filter((line) => line === 'Revised').length;
  const before = await count();
  await issue.comment(feedback);
  await issue.move('Needs Revision');
  await issue.until(
    'to be revised',
    async () => (await count()) > before && (await issue.status()) === 'PM Review',
  );
}

test("with Temporal's database deleted during review, the next revision has the same Builder and pull request", async () => {
  const issue = await team.issueInReview();
  await revise(issue, 'First round');
  await team.down();
  await rm(join(team.dataDir, 'temporal'), { recursive: true });
  await team.up();
  await revise(issue, 'Second round');

  expect(new Set(issue.turns().map(({ thread }) => thread)).size).toBe(1);
  expect(issue.turns('revise')[1]!.prompt.match(/<feedback .*\n.*/g)).toEqual([
    expect.stringContaining('Second round'),
  ]);
  expect(await issue.pulls()).toHaveLength(1);
  expect(await issue.headlines()).toEqual([
    'Ready for review',
    'First round',
    'Revised',
    'Second round',
    'Revised',
  ]);
});

test('a Builder whose thread is gone is replaced, and the new one is briefed from the pull request', async () => {
  const issue = await team.issueInReview();
  const lost = (await metadataOf(issue)).builder_agent_id;
  await rm(join(team.dataDir, 'agents', 'threads'), { recursive: true });
  await revise(issue);

  const [build, revision] = issue.turns();
  expect(revision!.thread).not.toBe(build!.thread);
  expect(revision!.prompt).toMatch(/You take over[^]*<pull-request [^]*Added the feature/);
  expect(await metadataOf(issue)).toMatchObject({
    builder_thread_generation: 2,
    builder_thread_action: 'replaced',
    previous_builder_agent_id: lost,
    builder_thread_replacement_reason: 'agent_not_found',
  });
});

test('a label chooses Cursor, whose agent is unarchived, waited for and never sent the work twice, and replaced once deleted', async () => {
  const issue = await team.issueInReview({ labels: ['cloud'] });
  const first = (await metadataOf(issue)).cursor_agent_id as string;
  const agent = cursor.agents.get(first)!;
  expect(await issue.lastComment()).toContain('Model: `composer-2`');

  agent.state = 'archived';
  const send = /^POST .*\/runs$/;
  cursor.faults.push(
    { call: send, answer: { status: 429, code: 'rate_limited' } },
    { call: send, answer: 'lost reply' },
  );
  await revise(issue);
  expect([agent.runs.length, cursor.faults]).toEqual([2, []]);
  expect(await metadataOf(issue)).toMatchObject({
    builder_agent_id: first,
    builder_thread_generation: 1,
    cursor_run_id: agent.runs[1]!.id,
  });

  agent.state = 'deleted';
  await revise(issue);
  expect(await metadataOf(issue)).toMatchObject({
    builder_thread_generation: 2,
    previous_builder_agent_id: first,
  });
  expect(await team.person.git.readFile((await issue.pull()).head.sha, issue.file)).toBe(
    'turn 1\nturn 2\nturn 1\n',
  );
  expect(issue.turns()).toEqual([]);
});

test("a cloud agent's push to CI files blocks the issue", async () => {
  const issue = await team.issue({
    labels: ['cloud'],
    description: 'Touch the workflows',
    status: 'Ready for Build',
  });
  await issue.reaches('Blocked');
  expect([await issue.lastComment(), await issue.pulls()]).toEqual([
    expect.stringContaining('.github/workflows/ci.yml'),
    [],
  ]);
});

test('a Builder that began locally stays local when a label for the cloud comes before its first reply', async () => {
  const build = async (turn) => (await ownFile(turn), turn.index === 0 ? forEver : 'Done.');
  const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
  await issue.turn('build');
  await issue.move('Backlog');
  await issue.waitsFor('set_aside');
  await team.person.linear.addLabel(issue.id, 'cloud');
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(issue.turns()[1].prompt).toContain('Only edit files');
});

test('an issue that p-dev-harness left in review is revised on its own branch and pull request', async () => {
  const issue = await team.issue({ status: 'PM Review' });
  const branch = `cursor/${issue.key.toLowerCase()}-by-the-harness`;
  await team.person.git.push(branch, { 'src/harness.js': '' });
  const { html_url: url } = await team.person.github.openPull({ head: branch, title: 'By the harness' });
  await issue.comment(
    `Ready.\n\n<!--\nharness-orchestrator-v1\nphase: handoff\nbranch: ${branch}\npr_url: ${url}\n-->`,
  );
  await revise(issue);

  expect(await issue.pulls()).toMatchObject([{ html_url: url }]);
  expect((await issue.pull()).changed_files).toBe(2);
  expect(issue.turns()[0]!.prompt.match(/<feedback /g)).toHaveLength(1);
  expect(await metadataOf(issue)).toMatchObject({
    builder_thread_replacement_reason: 'legacy_missing_lineage',
  });
});
