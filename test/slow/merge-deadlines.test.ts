import { addsToList, approve, blockedBy, setStatus, teamWithRepos } from '../e2e/queue-team.ts';
import { forEver } from '../support/puppet/puppeteer.ts';

describe('with a short turn', () => {
  const { repo } = teamWithRepos({ overrun: {} }, { config: (config) => (config.waits.mergeTurn = '3s') });

  test('each holder that overruns makes way once, and is blocked the second time', async () => {
    const overrun = repo('overrun');
    const issues = await Promise.all([overrun.inReview(), overrun.inReview()]);
    for (const issue of issues) await setStatus(issue, 'pending');
    for (const issue of issues) await approve(issue);
    for (const issue of issues) {
      expect(await blockedBy(issue)).toBe('turn_expired');
      expect([(await issue.record())!.queue.overruns, (await issue.pull()).merged]).toEqual([1, false]);
    }
  });
});

describe('with short waits within the turn', () => {
  const { repo } = teamWithRepos(
    { slow: {}, unhosted: { previewProvider: 'deployments' } },
    { config: (config) => Object.assign(config.waits, { repair: '2s', preview: '1s' }) },
  );

  test('a repair has a deadline', async () => {
    const slow = repo('slow');
    const issue = await slow.inReview({ agent: { build: addsToList, repair: () => forEver } });
    await slow.git.push('main', { 'src/list.txt': 'first\nother\n' });
    await approve(issue);
    expect(await blockedBy(issue)).toBe('repair_timed_out');
  });

  test("a missing preview is said, and an earlier commit's does not stand in", async () => {
    const { git, github, inReview } = repo('unhosted');
    const issue = await inReview();
    const { head } = await issue.pull();
    await github.deploy(head.ref, 'https://preview.example/1');
    await git.push(head.ref, { 'src/more.txt': '' });
    await issue.until('to be handed over again', async () => (await issue.record())?.handoffs.length === 2);
    expect(await issue.lastComment()).toContain('No preview of this commit was found');
  });
});
