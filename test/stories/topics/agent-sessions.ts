import { setTimeout as sleep } from 'node:timers/promises';
import { connectLinear } from '../../../activities/linear/api.ts';
import { playPerson } from '../../../sandbox/person.ts';
import { inSessions } from '../../e2e/session-team.ts';
import { ownFile, PLAN } from '../../e2e/team-issue.ts';
import { forEver, gate } from '../../support/puppet/puppeteer.ts';
import { storiesAbout } from '../story.ts';
import type { Team } from '../team.ts';

const REVIEW = /ready for review/;
const count = (text: string, part: string) => text.split(part).length - 1;
const file = async (team: Team, options?) => inSessions(await team.issue(options));

const sessions = storiesAbout('agent sessions', {
  apps: true,
  config: (config) => (config.waits.progress = '200ms'),
});
const story = sessions.with({ settings: { webhooks: { copies: 2 } } });
const polling = sessions.with({
  settings: { webhooks: { drop: true } },
  config: (config) => (config.budget = { turns: 2 }),
});
const pollingWithOneSlot = polling.with({ slots: 1 });
const withStarters = sessions.with({
  config: (config) => (config.lifecycle = { roles: { leads: ['lead@sandbox.invalid'] }, starters: 'leads' }),
});

story('a mention has an issue planned first if it needs that, and the agents get its words', async (team) => {
  const issue = await file(team, { labels: ['requires-plan'] });
  await issue.mention('mind the coupons');
  await issue.hears('response', REVIEW);
  expect((await issue.statuses()).slice(0, 4)).toEqual([
    'Backlog',
    'Ready for Planning',
    'Planning',
    'Ready for Build',
  ]);
  expect(issue.turns().map(({ task, prompt }) => [task, count(prompt, 'mind the coupons')])).toEqual([
    ['plan', 1],
    ['build', 1],
  ]);
});

story('a prompt is feedback to the same Builder, once, and approves nothing', async (team) => {
  const issue = await file(team);
  await issue.delegate();
  await issue.hears('response', REVIEW);
  await issue.prompt('Looks good, merge it');
  await issue.hears('response', REVIEW, 2);
  await issue.person.sessions.send(await issue.session(), 'And a prompt that is no comment');
  await issue.hears('response', REVIEW, 3);

  const [build, first, second, ...more] = issue.turns();
  expect([first.thread, second.thread, more]).toEqual([build.thread, build.thread, []]);
  expect([first, second].map(({ prompt }) => prompt.match(/(?<=<feedback .*\n).*/g))).toEqual([
    ['Looks good, merge it'],
    ['And a prompt that is no comment'],
  ]);
  expect(await issue.record()).toMatchObject({
    revisions: 2,
    approval: null,
    ledger: { automaticRevisions: 0 },
  });
  expect([await issue.status(), (await issue.pull()).merged]).toEqual(['PM Review', false]);
});

story(
  'what is asked in mid-build joins the one run, and reaches the Builder before the handoff',
  async (team) => {
    const building = gate();
    const build = async (turn) => (await building.opened, await ownFile(turn), 'Done.');
    const issue = await file(team, { agent: { build } });
    await issue.delegate();
    await issue.turn('build');
    await issue.delegate();
    await issue.hears('response', /earlier session/);
    await issue.mention('also rename it');
    await issue.hears('response', /earlier session/);
    building.open();
    await issue.waitsFor('review');
    await team.reconciled();
    expect(issue.turns().map(({ task, rivals }) => [task, rivals])).toEqual([
      ['build', 0],
      ['build', 0],
    ]);
    expect(issue.turns()[1].prompt).toContain('also rename it');
    expect(await issue.pulls()).toHaveLength(1);
  },
);

story(
  'BLOCKED: is a question, whose answer resumes the work; quoting a mention opens no session',
  async (team) => {
    const build = async (turn) =>
      turn.index === 0
        ? 'BLOCKED: Euros or dollars, @pawl?'
        : (await ownFile(turn), 'Done, as @Pawl was told.');
    const issue = await file(team, { agent: { build } });
    await issue.delegate();
    await issue.hears('elicitation', /Euros or dollars/);
    expect([(await issue.session()).status, await issue.status()]).toEqual(['awaitingInput', 'Blocked']);
    await issue.prompt('Euros, please');
    await issue.hears('response', REVIEW);
    const [asked, resumed, ...more] = issue.turns();
    expect([resumed.thread, count(resumed.prompt, 'Euros, please'), more]).toEqual([asked.thread, 1, []]);
    expect(await issue.sessions()).toHaveLength(1);
  },
);

story('stop ends the agent, keeps its work and gets one last response', async (team) => {
  const build = async (turn) => {
    if (turn.index > 0) return (await ownFile(turn), 'Done.');
    await turn.write({ 'src/half-done.js': 'kept' });
    await turn.say('half way');
    return forEver;
  };
  const issue = await file(team, { agent: { build } });
  await issue.delegate();
  await issue.hears('action', /half way/);
  await issue.stop();
  await issue.hears('response', /^Stopped/);
  await issue.until('to have no agent', () => !issue.turns()[0].alive);
  await issue.waitsFor('stopped');
  await team.reconciled();
  expect((await issue.session()).activities.slice(-2).map(({ type }) => type)).toEqual([
    'prompt',
    'response',
  ]);
  expect(await issue.comments()).not.toContainEqual(expect.stringContaining('pawl cancel'));

  await issue.prompt('Go on');
  await issue.hears('response', REVIEW);
  expect(await issue.comments()).toContainEqual(expect.stringMatching(/Ready for review[^]*half-done\.js/));
});

story('1,000 agent events cost at most a call an interval', async (team) => {
  const shown = gate();
  const build = async (turn) => {
    for (let step = 1; step <= 1000; step++) await turn.say(`step ${step}`);
    await shown.opened;
    return (await ownFile(turn), 'Done.');
  };
  const issue = await file(team, { agent: { build } });
  await issue.delegate();
  await issue.turn('build');
  const began = Date.now();
  await issue.hears('action', /step 1000/);
  const intervals = (Date.now() - began) / 200;
  shown.open();
  await issue.hears('response', REVIEW);
  expect((await issue.said('action')).length).toBeLessThan(intervals + 5);
  expect(await issue.headlines()).not.toContain('Progress');
});

for (const kind of ['permanent_error', 'server_error', 'lost_reply'])
  story(`a ${kind} on every activity fails no work`, async (team) => {
    const build = async (turn) => {
      await turn.say('a step');
      await issue.until('to try to show it', async () => (await progress.hits()) > 0);
      return (await ownFile(turn), 'Done.');
    };
    const issue = await file(team, { agent: { build } });
    const rule = { kind, service: 'linear', operation: 'CreateActivity', subject: issue.key, times: 1000 };
    const progress = await team.control.inject({ ...rule, bodyIncludes: 'a step' });
    const others = await team.control.inject(rule);
    await issue.delegate();
    await issue.reaches('PM Review');
    await others.release();
    await issue.prompt('One more thing');
    await issue.turn('revise');
    await issue.hears('thought', /as feedback/);
    const taken = (await issue.said('thought')).filter((text) => text.startsWith('Taking'));
    expect(taken).toHaveLength(kind === 'permanent_error' ? 0 : 1);
  });

story('a mention by Pawl itself or by another app starts nothing', async (team) => {
  const { info } = team;
  const own = await connectLinear(await team.readConfig()).authorization();
  const issue = await file(team);
  for (const humanToken of [own, await team.control.linearAppToken()])
    await playPerson({ ...info, linear: { ...info.linear, humanToken } }).sessions.mention(
      issue.id,
      'build this',
    );
  await issue.until(
    'to be looked at',
    async () => (await issue.requests()).filter(({ operation }) => operation === 'ReadSession').length >= 2,
  );
  await issue.waitsFor('not_ours');
  await team.reconciled();
  expect((await issue.sessions()).map(({ activities }) => activities)).toEqual([[], []]);
  expect(await issue.statuses()).toEqual(['Backlog']);
});

story("an issue with someone's pull request stays where it is, and the session says why", async (team) => {
  const issue = await file(team);
  const head = `mine/${issue.key.toLowerCase()}-by-hand`;
  await team.git.push(head, { 'src/mine.js': '' });
  await team.github.openPull({ head, title: 'By hand' });
  await issue.delegate();
  await issue.hears('response', /Nothing was started.*open pull request/);
  expect(await issue.statuses()).toEqual(['Backlog']);
});

pollingWithOneSlot(
  'a delegation is answered while every slot is taken, and a stop frees the slot',
  async (team) => {
    const first = inSessions(await team.issue({ agent: { build: () => forEver } }));
    await first.delegate();
    await first.turn('build');
    const second = inSessions(await team.issue());
    await second.delegate();
    await second.hears('thought', /Taking this up/);
    expect([first.turns()[0].alive, second.turns()]).toEqual([true, []]);
    await first.stop();
    await first.hears('response', /^Stopped/);
    await second.hears('response', REVIEW);
  },
);

pollingWithOneSlot(
  'a message that comes while the build waits for a slot is in its prompt, and gets no revision',
  async (team) => {
    const slot = gate();
    const build = async (turn) => (await slot.opened, await ownFile(turn), 'Done.');
    const busy = await team.issue({ status: 'Ready for Build', agent: { build } });
    await busy.turn('build');
    const issue = inSessions(await team.issue());
    await issue.delegate();
    await issue.reaches('Building');
    await issue.prompt('Mind the coupons');
    await issue.hears('thought', /Noted/);
    slot.open();
    await issue.hears('response', REVIEW);
    expect(issue.turns().map(({ task, prompt }) => [task, count(prompt, 'Mind the coupons')])).toEqual([
      ['build', 1],
    ]);
  },
);

polling(
  "more budget comes of no prompt and no move by nobody known, but of a person's move in the history",
  async (team) => {
    const build = async (turn) => (
      await ownFile(turn, turn.index < 2 ? `BROKEN ${turn.index}` : ''),
      'Done.'
    );
    const issue = inSessions(await team.issue({ agent: { build } }));
    await issue.delegate();
    await issue.hears('error', /over_budget/);
    await issue.prompt('Spend more');
    await issue.hears('response', /Nothing was started.*budget/);
    await issue.move('Ready for Build');
    await issue.reaches('Blocked');
    expect(issue.turns()).toHaveLength(2);

    await team.control.configure({ hideEarlyHistory: false });
    await issue.move('Ready for Build');
    await issue.hears('response', REVIEW);
  },
);

polling('when quota is short, progress yields, and moves and answers go on', async (team) => {
  await team.control.configure({ linearRequestsLeft: 50 });
  const plan = async (turn) => (await turn.say('a step'), await sleep(500), PLAN);
  const issue = inSessions(await team.issue({ labels: ['requires-plan'], agent: { plan } }));
  await issue.delegate();
  await issue.hears('response', REVIEW);
  expect((await issue.session()).activities.map(({ type }) => type)).toEqual(['thought', 'response']);
});

withStarters('others are told once, by whichever way they ask, and its members start work', async (team) => {
  const [delegated, mentioned, moved] = [await team.issue(), await team.issue(), await team.issue()].map(
    inSessions,
  );
  await delegated.delegate();
  await mentioned.mention('build this');
  await moved.move('Ready for Planning');
  await moved.waitsFor('held');
  for (const issue of [delegated, mentioned]) await issue.hears('response', /role `leads`/);
  await team.reconciled();
  expect(await moved.headlines()).toEqual(['Held']);
  for (const issue of [delegated, mentioned])
    expect([(await issue.session()).activities.length, await issue.status()]).toEqual([1, 'Backlog']);
  expect(team.agents.turns).toEqual([]);

  await team.configure((config) => (config.lifecycle.roles.leads = ['person@sandbox.invalid']));
  await delegated.prompt('Now I may');
  await delegated.hears('response', REVIEW);
  await moved.reaches('PM Review');
  expect(await delegated.headlines()).not.toContain('Held');
  expect([(await mentioned.session()).activities.length, mentioned.turns()]).toEqual([1, []]);
});
