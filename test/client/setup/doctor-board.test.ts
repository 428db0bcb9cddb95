import { readFile, writeFile } from 'node:fs/promises';
import { connectServices } from '../../../activities/issue/context.ts';
import { checkTeams } from '../../../client/doctor/linear.ts';
import { openScratch } from '../../../client/doctor/live.ts';
import { githubEvents } from '../../../client/doctor/webhook-events.ts';
import { loadConfig } from '../../../config/load.ts';
import { json, listen } from '../../../sandbox/http.ts';
import { openOffice } from './office.ts';

test("doctor passes the simple board as init leaves it, with Linear's own automations, and finds what is changed later", async () => {
  const settings = { gitIntegration: true, pawlIsAdmin: true };
  const [office, pawl] = [await openOffice({ stock: true, inReview: true, settings }), await listen()];
  pawl.serve(async () => json(200, {}));
  try {
    const folder = await office.newFolder();
    await folder.init({ webhookUrl: pawl.url });
    const { config, linear, github } = await connectServices(await loadConfig(folder.path, {}));
    const found = async () => {
      const now = await loadConfig(folder.path, {});
      const findings = [
        ...(await checkTeams(linear, now)),
        ...(await githubEvents(github, now, 'acme/shop')),
      ];
      return findings.map(({ result, message }) => `${result}: ${message}`);
    };
    const edit = async (from: string, to: string) =>
      writeFile(folder.path, (await readFile(folder.path, 'utf8')).replace(from, to));
    expect(await found()).toEqual([
      'ok: The simple board uses Todo, In Progress, In Review, Done.',
      'ok: pawl and pawl-needs-you are there.',
      expect.stringMatching(/^ok: Linear moves issues to .*In Review on review/),
      'ok: The webhook sends every event that Pawl needs.',
      'ok: The webhook sends every event that Pawl needs.',
    ]);

    const { octokit, repo } = office.person.github;
    const [hook] = (await octokit.repos.listWebhooks(repo)).data;
    const events = hook!.events.filter((event) => event !== 'issue_comment');
    await octokit.repos.updateWebhook({ ...repo, hook_id: hook!.id, events, config: hook!.config });
    expect((await found()).at(-1)).toMatch(/^warn: The webhook does not send issue_comment,/);

    await edit('linear:\n', 'linear:\n  labels: { start: agent }\n');
    expect((await found())[1]).toBe('warn: It lacks: agent.');
    await edit('board: simple', 'board: detailed');
    expect((await found())[0]).toMatch(/^fail: It lacks: Ready for Planning/);

    const { key } = await office.person.linear.createIssue({ title: 'Scratch', labels: ['pawl'] });
    await expect(openScratch(linear, config, key)).rejects.toThrow(
      /has the label pawl. Create a scratch issue/,
    );
  } finally {
    await Promise.all([office.close(), pawl.close()]);
  }
});
