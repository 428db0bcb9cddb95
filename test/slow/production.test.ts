import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileNameFor } from '../../activities/storage/stable-id.ts';
import { PersonInLinear } from '../../sandbox/person/linear.ts';
import {
  approve,
  blockedBy,
  comesToRest,
  holdMerge,
  isMerged,
  shows,
  teamWithRepos,
} from '../e2e/queue-team.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';

const MARKER = '.p-dev/product.json';
const TWO_BRANCHES = { baseBranch: 'main', productionBranch: 'live' };
const { team, repo } = teamWithRepos(
  {
    promoted: TWO_BRANCHES,
    squashed: TWO_BRANCHES,
    hosted: { previewProvider: 'deployments' },
    abandoned: { previewProvider: 'deployments' },
    product: {},
    garbled: {},
  },
  { settings: { hideEarlyHistory: false }, config: (config) => (config.waits.preview = '1h') },
);

async function mergedToDev(issue: TeamIssue) {
  await approve(issue);
  await issue.waitsFor('promotion');
  expect(await issue.status()).toBe('Merged to Dev');
  return issue;
}

test('an issue waits in Merged to Dev, at no cost, until production holds its merge commit', async () => {
  const { git, github, inReview } = repo('promoted');
  await git.push('live', { 'hotfix.txt': '' });
  const issue = await mergedToDev(await inReview());
  const steps = async () =>
    (await (await issue.workflow()).fetchHistory()).events!.filter(
      (event) => event.activityTaskScheduledEventAttributes,
    ).length;
  await comesToRest(team, steps);

  await github.mergePull(
    (await github.openPull({ head: 'main', base: 'live', title: 'Release' })).number,
    'merge',
  );
  await isMerged(issue);
  expect(await issue.headlines()).toEqual(['Ready for review', 'Merged to `main`', 'In production']);
});

test('a promotion by squash is found, with a pull request and without', async () => {
  const { git, github, inReview } = repo('squashed');
  await git.push('live', {});
  const first = await mergedToDev(await inReview());
  await git.push('live', { [first.file]: 'export {};\n' }, 'Release, squashed by hand');
  await isMerged(first);
  expect(await first.lastComment()).toContain('a squash with exactly the files');

  const second = await mergedToDev(await inReview());
  await git.push('live', { 'hotfix.txt': '' });
  await team.reconciled();
  expect(await second.status()).toBe('Merged to Dev');
  const release = await github.openPull({ head: 'main', base: 'live', title: 'Release' });
  await github.mergePull(release.number, 'squash');
  await isMerged(second);
  expect(await second.lastComment()).toContain(`by way of #${release.number}`);
});

test("the handoff has its commit's preview, and the closing comment the deployment", async () => {
  const { github, issue: file } = repo('hosted');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  const { head } = await issue.pull();
  await github.deploy(head.ref, 'https://preview.example/1');
  await issue.reaches('PM Review');
  expect(await issue.lastComment()).toContain('Preview: <https://preview.example/1>');

  await approve(issue);
  await issue.until('to be merged', async () => (await issue.pull()).merged);
  await github.deploy('main', 'https://shop.example/', undefined, 'Production');
  await isMerged(issue);
  expect(await issue.lastComment()).toContain('Deployment: <https://shop.example/>');
});

test('a move during the wait for the deployment skips neither the clean-up nor the word of an untested merge', async () => {
  const { git, github, issue: file } = repo('abandoned');
  const issue = await file({ status: 'Ready for Build' });
  await shows(issue, 'Waiting for a deployment');
  await github.deploy((await issue.pull()).head.ref, 'https://preview.example/2');
  await issue.reaches('PM Review');
  const workspace = join(team.dataDir, 'workspaces', fileNameFor(issue.id));
  expect(existsSync(workspace)).toBe(true);
  const merge = await holdMerge(team, issue);
  await approve(issue);
  await merge.hit(1, 100_000);
  await git.push('main', { 'src/late.txt': '' });
  await merge.release();
  await shows(issue, 'Waiting for a deployment');

  await issue.move('Merged / Deployed');
  await issue.waitsFor('done');
  expect(await issue.lastComment()).toMatch(/Check the merge[^]*What landed differs from what was tested/);
  expect([await git.branches(), existsSync(workspace)]).toEqual([['main'], false]);
});

test('an uninitialized product gets its foundation first, from a plan that a person approved', async () => {
  const { git, linear, issue: file } = repo('product');
  await git.push('main', { [MARKER]: '{ "name": "shop", "initializationStatus": "uninitialized" }\n' });
  const feature = await file({ status: 'Ready for Build', project: 'Shop' });
  const project = async () =>
    (
      await linear.graphql<any>('query ($id: String!) { issue(id: $id) { project { id description } } }', {
        id: feature.id,
      })
    ).issue.project;
  await linear.graphql(
    'mutation ($id: String!, $text: String) { projectUpdate(id: $id, input: { description: $text }) { success } }',
    {
      id: (await project()).id,
      text: 'Sells fruit.\nProduct initialization: uninitialized\nAsk Ops.',
    },
  );
  await feature.waitsFor('product_uninitialized');

  const foundation = await file({
    status: 'Ready for Build',
    project: 'Shop',
    description: '## Product foundation\n\nPick a stack.',
  });
  await foundation.waitsFor('plan_approval');
  expect([await foundation.status(), foundation.turns('build')]).toEqual(['Planning', []]);
  const app = new PersonInLinear({
    ...team.sandbox.info.linear,
    humanToken: await team.control.linearAppToken(),
  });
  await app.move(foundation.id, 'Ready for Build');
  await foundation.until('to be held', async () =>
    (await foundation.headlines()).includes('Held until the plan is approved'),
  );
  expect([await foundation.status(), foundation.turns('build')]).toEqual(['Ready for Build', []]);
  await foundation.move('Planning');
  await foundation.move('Ready for Build');
  await foundation.reaches('PM Review');
  expect(await git.readFile((await foundation.pull()).head.sha, MARKER)).toBe(
    '{ "name": "shop", "initializationStatus": "initialized" }\n',
  );
  expect([await feature.status(), feature.turns()]).toEqual(['Ready for Build', []]);

  await approve(foundation);
  await isMerged(foundation);
  await feature.reaches('PM Review');
  await approve(feature);
  await isMerged(feature);
  expect(await feature.headlines()).toEqual([
    'Held until the product is initialized',
    'Ready for review',
    'Merged',
  ]);
  expect((await project()).description).toBe('Sells fruit.\nProduct initialization: initialized\nAsk Ops.');
  expect(
    (await team.control.requests()).filter(({ operation }) => operation === 'UpdateProject'),
  ).toHaveLength(1);
});

test('a marker that cannot be read is explained, and one in text form counts', async () => {
  const { git, issue: file } = repo('garbled');
  await git.push('main', { [MARKER]: '{ "initializationStatus": ' });
  const issue = await file({ status: 'Ready for Build' });
  expect([await blockedBy(issue), await issue.lastComment()]).toEqual([
    'error',
    expect.stringContaining(`${MARKER} on main`),
  ]);

  await git.push('main', { [MARKER]: 'Product initialization: uninitialized\n' });
  await issue.move('Ready for Build');
  await issue.waitsFor('product_uninitialized');
});
