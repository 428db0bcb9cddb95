import { forEver } from '../support/puppet/puppeteer.ts';
import {
  addsToList,
  approve,
  blockedBy,
  holdTurn,
  isMerged,
  MERGE,
  setStatus,
  teamWithRepos,
} from '../e2e/queue-team.ts';

const { team, repo } = teamWithRepos(
  { overrun: {}, slow: {}, recheck: {} },
  { config: (config) => Object.assign(config.waits, { mergeTurn: '25s', repair: '2s' }) },
);

test.concurrent('a holder that overruns goes to the back once, and is then blocked', async () => {
  const overrun = repo('overrun');
  const [holder, next] = await Promise.all([overrun.inReview(), overrun.inReview()]);
  await holdTurn(holder);
  await approve(next);
  await isMerged(next);
  expect(await blockedBy(holder)).toBe('turn_expired');
  expect((await holder.pull()).merged).toBe(false);
});

test.concurrent('a repair has a deadline', async () => {
  const slow = repo('slow');
  const issue = await slow.inReview({ agent: { build: addsToList, repair: () => forEver } });
  await slow.git.push('main', { 'src/list.txt': 'first\nother\n' });
  await approve(issue);
  expect(await blockedBy(issue)).toBe('repair_timed_out');
});

test.concurrent('a merge that fails is not tried again before the status is read again', async () => {
  const issue = await repo('recheck').inReview();
  await holdTurn(issue);
  const merge = await team.control.inject({
    kind: 'hold',
    when: 'before',
    service: 'github',
    operation: MERGE,
    subject: issue.key,
  });
  await setStatus(issue, 'success');
  await merge.hit(1, 100_000);
  await issue.move('Canceled');
  await merge.discard();
  await issue.waitsFor('done');
  expect((await issue.writes()).filter((operation) => operation === MERGE)).toHaveLength(1);
  expect((await issue.pull()).merged).toBe(false);
});
