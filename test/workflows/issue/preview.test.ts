import { Overtaken } from '../../../workflows/issue/interruptions.ts';
import { withPreview } from '../../../workflows/issue/phases/deployment.ts';
import { pullRequest } from './situations.ts';

/** Pawl pushed `ours`. The pull request shows each of these heads in turn, and then the preview is there. */
function waitThrough(...heads: string[]) {
  const issue = {
    facts: { policy: { waits: { preview: 3_600_000, checksPoll: 1 } } },
    site: { repo: 'acme/shop' },
    get situation() {
      return { pullRequest: pullRequest({ head: heads[0] }) };
    },
    merging: () => ({ findDeployment: async () => (heads.length > 1 ? 'missing' : { url: 'preview' }) }),
    observer: { awaitChecks: async () => heads.shift() },
    show() {},
    async assertUnmoved() {},
  };
  return withPreview(issue, { changes: { head: 'ours' } });
}

test('a pull request that lags behind its branch does not end the wait for a preview', async () => {
  expect((await waitThrough('old', 'old', 'ours', 'ours')).preview).toEqual({ url: 'preview' });
});

test.each([
  ['a push', ['ours', 'theirs']],
  ['a push that shows before ours', ['old', 'theirs']],
  ['a force-push back', ['old', 'ours', 'old']],
])('%s ends the wait for a preview', async (_name, heads) => {
  await expect(waitThrough(...heads)).rejects.toBeInstanceOf(Overtaken);
});
