import { eventually } from '../support/eventually.ts';
import { startNewcomer } from './newcomer.ts';

test('a stock team goes from an empty folder through init, doctor and up to a merged pull request, by delegation', async () => {
  const newcomer = await startNewcomer({
    apps: true,
    settings: { ci: { mode: 'pass' }, webhooks: { drop: false } },
  });
  const { office, cli, agents, flags } = newcomer;
  const { person } = office;
  try {
    const choices = ['--team', 'ENG', '--repo', 'acme/shop', '--map', 'merged=Done'];
    const init = await cli.run(['init', '--yes', ...choices, ...flags], { env: office.keys });
    expect(init.code === 0 || init.stderr).toBe(true);

    // An app's webhooks are set in its own settings. Polling is too slow here to stand in for them.
    await newcomer.hearWebhooks();
    await newcomer.tune({ reconcile: '1h' });
    const doctor = await cli.run(['doctor']);
    expect(doctor.code === 0 || doctor.stdout).toBe(true);
    await newcomer.up();

    const { key } = await person.linear.createIssue({ title: 'Add a feature', status: 'Todo' });
    const told = (words: string) =>
      eventually(`the session to say "${words}"`, async () => {
        const session = await person.sessions.latest(key);
        return session.activities.at(-1)?.text.includes(words) && session.externalLinks.length > 0 && session;
      });
    await person.sessions.delegate(key);
    await told('ready for review');
    for (const status of ['Engineering Review', 'Ready to Merge']) await person.linear.move(key, status);
    const session = await told('is merged');

    const [pull, ...others] = await person.github.pulls();
    expect([pull.merged_at !== null, others, await person.linear.status(key)]).toEqual([true, [], 'Done']);
    expect(session).toMatchObject({ status: 'complete', externalLinks: [{ url: pull.html_url }] });
    expect(session.activities[0]).toMatchObject({
      type: 'thought',
      text: expect.stringContaining('Taking this up'),
    });
    expect(session.activities.at(-1).text).toContain(pull.html_url);
    expect([(await person.sessions.all(key)).length, agents.turns.length]).toEqual([1, 1]);
  } finally {
    await newcomer.close();
  }
});
