import { appendFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { launchPawl, type PawlProcess } from '../../client/demo/pawl-process.ts';
import { endProcessGroup } from '../../activities/process/process-group.ts';
import { startCursor } from '../../sandbox/cursor/index.ts';
import { liveServerRecord } from '../../workers/temporal/running.ts';
import { openOffice } from '../client/setup/office.ts';
import { PLAYS } from '../e2e/team-issue.ts';
import { eventually } from '../support/eventually.ts';
import { startPuppeteer } from '../support/puppet/puppeteer.ts';
import { openCli } from '../support/run-cli.ts';

test('a stock team goes from an empty folder through init, doctor and up to a merged pull request, by polling alone', async () => {
  const office = await openOffice({ stock: true, sameAccount: true, settings: { ci: { mode: 'pass' } } });
  const [cli, agents] = [await openCli(), await startPuppeteer((_subject, task) => PLAYS[task]!)];
  const { linear, github } = office.person;
  const configPath = join(cli.dir, 'pawl.yaml');
  const doctor = async (...flags: string[]) => {
    const { code, stdout } = await cli.run(['doctor', '--json', ...flags]);
    return {
      code,
      ...Object.fromEntries(JSON.parse(stdout).checks.map((each: any) => [each.check, each.result])),
    };
  };
  let pawl: PawlProcess | undefined;
  try {
    const old = await linear.createIssue({ title: 'Some day', status: 'Todo' });
    expect(await doctor()).toEqual({ code: 2, config: 'fail' });

    const init = [
      ['init', '--linear-url', office.urls.linearUrl, '--github-url', office.urls.githubUrl],
      ['--agent-command', agents.command.map((word) => `"${word}"`).join(' ')],
      ['--map', 'readyForBuild=Todo', '--map', 'building=In Progress', '--map', 'merged=Done'],
    ].flat();
    const unasked = await cli.run(init, { env: office.keys });
    expect(unasked).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--yes'),
      stdout: expect.stringContaining('1 issue already'),
    });
    expect(await readdir(cli.dir)).toEqual([]);
    const done = await cli.run([...init, '--yes', '--json'], { env: office.keys });
    expect([done.code, JSON.parse(done.stdout).applied]).toEqual([0, true]);
    for (const key of Object.values(office.keys)) expect(done.stdout + done.stderr).not.toContain(key);

    // Only what a machine that runs many tests needs: free ports and short waits.
    const { port } = new URL(office.sandbox.pawlUrl);
    const waits = '{ reconcile: 1s, checksPoll: 1s, checksGrace: 1ms, retry: 200ms }';
    await appendFile(
      configPath,
      `temporal: { port: 0, uiPort: 0 }\nserver: { port: ${port} }\nwaits: ${waits}\n`,
    );
    expect(await doctor('--deep')).toMatchObject({
      code: 0,
      statuses: 'ok',
      validate: 'ok',
      workers: 'warn',
    });

    pawl = await launchPawl({ configPath, url: office.sandbox.pawlUrl, env: office.shell, onLine() {} });
    const { key } = await linear.createIssue({ title: 'Add a feature', status: 'Todo' });
    const reaches = (status: string) => eventually(status, async () => (await linear.status(key)) === status);
    await reaches('PM Review');
    expect(await doctor()).toMatchObject({ code: 0, temporal: 'ok', workers: 'ok' });
    for (const status of ['Engineering Review', 'Ready to Merge']) await linear.move(key, status);
    await reaches('Done');

    expect((await github.pulls()).map(({ merged_at: at, title }) => [title, at !== null])).toEqual([
      [`${key}: Add a feature`, true],
    ]);
    expect(await linear.statuses(old.key)).toEqual(['Todo']);
    expect(new Set((await office.control.deliveries()).map(({ outcome }) => outcome))).toEqual(
      new Set(['dropped']),
    );
  } finally {
    await pawl?.stop();
    const orphan = await liveServerRecord(join(cli.dir, '.pawl'));
    if (orphan) await endProcessGroup(orphan.process);
    agents.close();
    await Promise.all([cli.close(), office.close()]);
  }
});

test("doctor tries Cursor's key with its SDK", async () => {
  const [cli, cursor] = [await openCli(), await startCursor({ script: () => ({ text: 'Unused.' }) })];
  try {
    await cli.write(
      'pawl.yaml',
      'agent: { provider: cursor }\ntemporal: { port: 0, uiPort: 0 }\nserver: { port: 0 }\n',
    );
    const doctor = async (key: string) =>
      (await cli.run(['doctor'], { env: { CURSOR_BACKEND_URL: cursor.url, CURSOR_API_KEY: key } })).stdout;
    expect(await doctor(cursor.apiKey)).toMatch(/^ok +agent +cursor: .*accepted/m);
    expect(await doctor('key_revoked')).toMatch(
      /^fail +agent +cursor: CURSOR_API_KEY is refused\.\n +Fix: Replace/m,
    );
  } finally {
    await Promise.all([cli.close(), cursor.close()]);
  }
});
