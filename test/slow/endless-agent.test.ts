import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Script, startScriptedModel } from '../../sandbox/model/index.ts';
import { startTeam, type Team } from '../e2e/team.ts';
import { keepEachTestToOneDay } from '../support/midnight.ts';
import { forEver } from '../support/puppet/puppeteer.ts';

keepEachTestToOneDay();

let team: Team;
let model: Awaited<ReturnType<typeof startScriptedModel>>;
afterEach(() => Promise.all([team.close(), model.close()]));

/** The real Claude binary, on a scripted model. Each answer costs 1,100 tokens. */
async function startOnClaude(budget: object, script: Script) {
  model = await startScriptedModel(script);
  team = await startTeam({
    start: false,
    config: (config) => Object.assign(config, { budget, agent: { provider: 'claude' } }),
  });
  await appendFile(
    join(team.dir, '.env'),
    `ANTHROPIC_API_KEY=sk-ant-dummy-0123456789\nANTHROPIC_BASE_URL=${model.url}\n`,
  );
  await team.up();
}

const endless: Script = () => ({ tool: 'Bash', input: { command: 'echo more >> src/endless.js' } });

/** A model that answers at once outruns a busy Pawl, so past the cap this one thinks for ever. Only Pawl can end the turn. */
const endlessUpTo =
  (answers: number): Script =>
  (conversation) =>
    model.requests.length <= answers ? endless(conversation) : forEver;

test('an endless agent stops at its budget, and stays stopped after a restart and the loss of Temporal', async () => {
  let isDone = false;
  await startOnClaude({ tokens: 5000 }, (conversation) =>
    isDone ? { text: 'Done.' } : endlessUpTo(5)(conversation),
  );
  const issue = await team.issue({ status: 'Ready for Build' });
  await issue.reaches('Blocked');
  const calls = model.requests.length;
  expect(await issue.lastComment()).toMatch(
    /over_budget[^]*budget of 5,000 tokens.*Spend in all: .* 5,[45]00 tokens, 1 turn/,
  );
  const { agentId } = (await issue.record())!.builder;

  await team.down();
  await rm(join(team.dataDir, 'temporal'), { recursive: true });
  await team.up();
  await team.cli('start', issue.key);
  await issue.waitsFor('blocked');
  expect(model.requests).toHaveLength(calls);

  isDone = true;
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(await issue.lastComment()).toContain('src/endless.js');
  expect((await issue.record())?.builder).toMatchObject({ agentId, generation: 1, action: 'resumed' });
});

test('it stops at a cap in dollars', async () => {
  await startOnClaude({ usd: 0.02 }, endless);
  const issue = await team.issue({ status: 'Ready for Build' });
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toMatch(/budget of \$0\.02.*Spend in all: \$0\.0[23]/);
});

test('the daily ceiling stops it in mid-turn without blocking it, and the same turn goes on later', async () => {
  let isDone = false;
  let upload = '';
  await startOnClaude({ daily: { tokens: 3000 } }, (conversation) => {
    if (!isDone) return endlessUpTo(3)(conversation);
    upload = conversation.toolResults.at(-1) ?? '';
    const path = /: `(\/.*)`$/m.exec(conversation.prompts[0]!)?.[1];
    return /bytes of|denied|permission/i.test(upload)
      ? { text: 'Done.' }
      : { tool: 'Read', input: { file_path: path } };
  });
  const link = await team.person.linear.upload('notes.txt', 'text/plain', Buffer.from('bytes of the notes'));
  const issue = await team.issue({ status: 'Ready for Build', description: `[notes.txt](${link})` });
  await issue.waitsFor('daily_ceiling');
  expect([await issue.status(), await issue.comments()]).toEqual(['Building', []]);

  isDone = true;
  await team.down();
  await team.configure((config) => (config.budget.daily.tokens = '1M'));
  await team.up();
  await issue.reaches('PM Review');
  expect(await issue.lastComment()).toMatch(/tokens, 1 turn/);
  expect(upload).toContain('bytes of the notes');
});
