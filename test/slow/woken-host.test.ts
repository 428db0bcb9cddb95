import { Context } from '@temporalio/activity';
import { ActivityNotFoundError } from '@temporalio/client';
import { push } from '../../activities/workspace/push.ts';
import { commit, createProject, git, signal } from '../activities/workspace/project.ts';
import { gate } from '../support/puppet/puppeteer.ts';
import { withQuickJobs } from '../support/quick-jobs.ts';

test('a try that slept until Temporal gave it up does not push, and the next try does', async () => {
  const project = createProject();
  const workspace = await project.ensure();
  const { head } = await commit(workspace, { 'b.txt': 'ours\n' });
  const pushed = () => git(project.remote, 'branch', '--list', '--format=%(objectname)', 'eng-1');
  // No cancellation reaches this signal, as none has yet reached a host that has just woken.
  const pushes = () => push(workspace, project.source, head, signal);

  const [givenUp, slept] = [gate(), gate()];
  let tries = 0;
  let afterSleep;
  async function work() {
    const context = Context.current();
    if (++tries === 1) {
      await givenUp.opened;
      afterSleep = { result: await pushes().catch((error) => error), remote: pushed() };
      return slept.open();
    }
    const beat = setInterval(() => context.heartbeat(), 200);
    givenUp.open();
    return slept.opened.then(pushes).finally(() => clearInterval(beat));
  }

  const result = await withQuickJobs(async ({ workerOn, jobOn }) => {
    const host = await workerOn('sleepy', 'quick', { work });
    return host.runUntil(() => jobOn('sleepy', { heartbeat: 3000 }));
  });
  expect(result).toEqual({ outcome: 'pushed' });
  expect(afterSleep).toEqual({ result: expect.any(ActivityNotFoundError), remote: '' });
  expect(pushed()).toBe(head);
});
