import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { recordAttachment } from '../../../dist/activities/issue/record-codec.js';
import { git } from '../../../dist/sandbox/git.js';
import { until } from './stage.mjs';

const PASSES = 10;
/** A pass every 3 s, so that ten do not take ten minutes. */
export const PARKED_WAITS = { reconcile: '3s', overlap: '2s' };

/**
 * Building thousands of issues would take hours. So Pawl builds one, and the others are copies of its branch, pull
 * request and record. Pawl finds each by polling, and reads it as it would any other.
 */
export async function openLot(stage) {
  const { linear, github } = stage.person;
  const first = await stage.file();
  await linear.move(first.id, 'Ready for Build');
  await stage.waitsFor(first, 'review');
  const [{ metadata }] = await linear.attachments(first.id);
  const record = JSON.parse(metadata.pawl_record);
  const issues = [first];

  async function copy(branch) {
    const issue = await linear.createIssue({ title: 'Add a file' });
    const { number, html_url: url } = await github.openPull({
      head: branch,
      title: `${issue.key}: Add a file`,
    });
    const own = { ...record, branch, pullRequest: { number, url } };
    const input = recordAttachment(stage, { ...issue, records: [] }, own);
    await linear.graphql(
      'mutation ($input: AttachmentCreateInput!) { attachmentCreate(input: $input) { success } }',
      { input },
    );
    await linear.move(issue.id, 'PM Review');
    issues.push(issue);
  }

  async function fillTo(size) {
    const branches = Array.from({ length: size - issues.length }, (_, n) => `pawl/copy-${issues.length + n}`);
    await stage.control.configure({ webhooks: { drop: true } });
    await pushCopies(stage.info.github.cloneUrl, record.branch, branches);
    for (const branch of branches) await copy(branch);
    await stage.control.configure({ webhooks: { drop: false } });
    await until(`${size} issues in review`, async () => (await stage.count('review')) === size, 1000);
    await untilIdle(stage);
  }

  return { issues, fillTo };
}

async function pushCopies(cloneUrl, branch, names) {
  const dir = mkdtempSync(join(tmpdir(), 'pawl-bench-clone-'));
  await git(dir, ['clone', '--bare', cloneUrl, '.']);
  await git(dir, ['push', 'origin', ...names.map((name) => `refs/heads/${branch}:refs/heads/${name}`)]);
  rmSync(dir, { recursive: true });
}

/** Until two passes in a row have gone by with no read of any one issue or pull request. */
async function untilIdle({ control }) {
  await until(
    'Pawl to come to rest',
    async () => {
      const requests = await control.requests();
      const last = requests.findLastIndex(({ operation }) => /ReadIssue|pull_number|commits/.test(operation));
      return passesIn(requests.slice(last)).length > 2;
    },
    3000,
  );
}

export async function countIdleRequests({ control }) {
  const before = (await control.requests()).length;
  for (;;) {
    await sleep(3000);
    const requests = (await control.requests()).slice(before);
    // A pass's calls race each other, so the count runs from the quiet before one to the quiet before another.
    const edges = passesIn(requests).map(({ at }) => Date.parse(at) - 1000);
    if (edges.length > PASSES + 1)
      return requests.filter(({ at }) => Date.parse(at) >= edges[1] && Date.parse(at) < edges[PASSES + 1])
        .length;
  }
}

function passesIn(requests) {
  return requests.filter(({ operation }) => operation === 'ActiveIssues');
}

export function rssMb({ pawl }) {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pawl.pid)], { encoding: 'utf8' })) / 1024;
}
