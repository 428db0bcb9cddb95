import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import { endProcessGroup } from '../../activities/process/process-group.ts';
import { launchPawl, type PawlProcess } from '../../client/demo/pawl-process.ts';
import { liveServerRecord } from '../../workers/temporal/running.ts';
import { openOffice } from '../client/setup/office.ts';
import { eventually } from '../support/eventually.ts';
import { startPuppeteer } from '../support/puppet/puppeteer.ts';
import { openCli } from '../support/run-cli.ts';
import { PLAYS } from './team-issue.ts';

test('a stock team goes from an empty folder through init, doctor and up to a merged pull request, by delegation', async () => {
  const office = await openOffice({
    stock: true,
    apps: true,
    settings: { ci: { mode: 'pass' }, webhooks: { drop: false } },
  });
  const [cli, agents] = [await openCli(), await startPuppeteer((_subject, task) => PLAYS[task]!)];
  const { sandbox, urls, person } = office;
  const configPath = join(cli.dir, 'pawl.yaml');
  let pawl: PawlProcess | undefined;
  try {
    const agent = agents.command.map((word) => `"${word}"`).join(' ');
    const flags = ['--linear-url', urls.linearUrl, '--github-url', urls.githubUrl, '--agent-command', agent];
    const choices = ['--team', 'ENG', '--repo', 'acme/shop', '--map', 'merged=Done'];
    const init = await cli.run(['init', '--yes', ...choices, ...flags], { env: office.keys });
    expect(init.code === 0 || init.stderr).toBe(true);

    // An app's webhooks are set in its own settings. Polling is too slow here to stand in for them.
    const secrets = parseEnv(await readFile(join(office.root, 'sandbox', '.env')));
    for (const name of ['LINEAR_WEBHOOK_SECRET', 'GITHUB_WEBHOOK_SECRET'])
      await appendFile(join(cli.dir, '.env'), `${name}=${secrets[name]}\n`);
    const waits = '{ reconcile: 1h, checksPoll: 1s, checksGrace: 1ms, retry: 200ms }';
    const { port } = new URL(sandbox.pawlUrl);
    await appendFile(
      configPath,
      `temporal: { port: 0, uiPort: 0 }\nserver: { port: ${port} }\nwaits: ${waits}\n`,
    );
    const doctor = await cli.run(['doctor']);
    expect(doctor.code === 0 || doctor.stdout).toBe(true);
    pawl = await launchPawl({ configPath, url: sandbox.pawlUrl, env: office.shell, onLine() {} });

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
    await pawl?.stop();
    const orphan = await liveServerRecord(join(cli.dir, '.pawl'));
    if (orphan) await endProcessGroup(orphan.process);
    agents.close();
    await Promise.all([cli.close(), office.close()]);
  }
});
