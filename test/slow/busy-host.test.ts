import { FAILURE } from '../../workflows/shared/failures.ts';
import { gate } from '../support/puppet/puppeteer.ts';
import { withQuickJobs } from '../support/quick-jobs.ts';

test('a quick job outwaits `waits.host` on a host that is busy, and not on one that is gone', async () => {
  const asked = gate();
  const whichHost = async () => (asked.open(), 'busy');
  const results = await withQuickJobs(async ({ workerOn, jobOn }) => {
    const presence = await workerOn('busy', 'presence', { whichHost });
    return presence.runUntil(async () => {
      const ended = Promise.allSettled(['busy', 'gone'].map((host) => jobOn(host, { host: 8000 })));
      // Nobody takes from the quick queue until the job has waited in vain.
      await Promise.race([asked.opened, ended]);
      const quick = await workerOn('busy', 'quick', { work: async () => 'done' });
      return quick.runUntil(ended);
    });
  });
  expect(results).toMatchObject([{ value: 'done' }, { reason: { cause: { type: FAILURE.hostGone } } }]);
});
