import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { connectGitHub } from '../../activities/github/api.ts';
import { approve, isMerged, teamWithRepos, writes } from '../e2e/queue-team.ts';
import { eventually } from '../support/eventually.ts';

const { team, repo } = teamWithRepos({ shelf: {} }, { config: (config) => (config.waits.retry = '2ms') });

test("an outage that outlasts a turn's tries is waited out", async () => {
  const issue = await repo('shelf').issue();
  const outage = await team.control.inject({
    kind: 'server_error',
    service: 'linear',
    operation: 'Discussion',
    subject: issue.key,
    times: 45,
  });
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect([await outage.hits(), issue.turns().length]).toEqual([45, 1]);
});

test("a revision that was pushed is summed up even if the Builder's journal is lost", async () => {
  const issue = await repo('shelf').inReview();
  const push = await team.control.inject({
    kind: 'hold',
    when: 'after',
    service: 'github',
    operation: 'git push',
  });
  await issue.comment('Please rename it.');
  await issue.move('Needs Revision');
  await push.hit();
  await rm(join(team.dataDir, 'agents', 'turns'), { recursive: true });
  await push.release();
  await issue.reaches('PM Review');
  expect(await issue.lastComment()).toMatch(/Revised[^]*Done\./);
});

test('a commit that fails validation without the base too is revised and reviewed, not repaired', async () => {
  const agent = { build: writes({ 'src/cart.txt': 'TODO\n' }), revise: writes({ 'src/cart.txt': 'done\n' }) };
  const issue = await repo('shelf').inReview({ agent });
  await team.configure((config) => (config.repos[0].validate = ['! grep -r TODO src']));
  await eventually('the reload', () => team.log.some((line) => /reloaded/i.test(line)));
  await repo('shelf').git.push('main', { 'src/other.txt': 'fine\n' });
  await approve(issue);
  expect((await issue.turn('revise')).prompt).toMatch(/<failed-check name="validate">[^]*src\/cart.txt:TODO/);
  await issue.reaches('PM Review');
  expect([issue.turns().map(({ task }) => task), (await issue.pull()).merged]).toEqual([
    ['build', 'revise'],
    false,
  ]);
  await approve(issue);
  await isMerged(issue);
});

test("GitHub's token never travels in clear", () => {
  const config = {
    github: { apiUrl: 'http://github.invalid' },
    env: { GITHUB_TOKEN: 'dummy' },
    envFile: '.env',
  };
  expect(() => connectGitHub(config)).toThrow(/only over https/);
});
