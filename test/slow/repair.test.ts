import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileNameFor } from '../../activities/storage/stable-id.ts';
import {
  addsToList,
  approve,
  holdTurn,
  isMerged,
  keepsBothSides,
  setStatus,
  shows,
  teamWithRepos,
} from '../e2e/queue-team.ts';

const { team, repo } = teamWithRepos({ order: {}, conflict: {} });

test.concurrent(
  'issues merge by priority and then by arrival, each with the base brought in by git alone',
  async () => {
    const order = repo('order');
    const issues = await Promise.all([0, 3, 3, 1].map((priority) => order.inReview({ priority })));
    const [holder, early, late, urgent] = issues;
    await holdTurn(holder!);
    for (const issue of [early!, late!, urgent!]) {
      await approve(issue);
      await shows(issue, 'Waiting for its turn');
    }
    const expected = [holder, urgent, early, late].map((issue) => issue!.key);
    await holder!.until('to lead the queue', async () => (await order.queue()).length === 4);
    expect((await team.cli('status')).stdout).toContain(
      `Merge queue for main of acme/order\n  1. ${expected[0]} has the turn\n  2. ${expected[1]}\n  3. ${expected[2]}\n  4. ${expected[3]}`,
    );
    expect((await team.cli('status', late!.key)).stdout).toMatch(/Merging[^]*Merge queue +place 4/);

    await setStatus(holder!, 'success');
    for (const issue of [holder!, urgent!, early!, late!]) await isMerged(issue);
    const landed = (await order.git.log('main')).toReversed().slice(1);
    expect(landed.map(({ message }) => message.split(':')[0])).toEqual(expected);
    for (const issue of issues) {
      const pull = await issue.pull();
      expect(await order.git.diff(pull.merge_commit_sha!, pull.head.sha)).toBe('');
      expect(await issue.headlines()).toEqual(['Ready for review', 'Merged']);
      expect(issue.turns('repair')).toEqual([]);
    }
    expect(await order.git.branches()).toEqual(['main']);
    for (const issue of issues) await issue.waitsFor('done');
    const workspaces = await readdir(join(team.dataDir, 'workspaces'));
    expect(issues.filter(({ id }) => workspaces.includes(fileNameFor(id)))).toEqual([]);
  },
);

test.concurrent(
  "a conflict goes to the issue's Builder, and then on to the merge with no new review",
  async () => {
    const conflict = repo('conflict');
    const [first, second] = await Promise.all([
      conflict.inReview({
        title: 'List apples',
        description: 'Farmers asked for it.',
        agent: { build: addsToList },
      }),
      conflict.inReview({ agent: { build: addsToList, repair: keepsBothSides } }),
    ]);
    await approve(first);
    await isMerged(first);
    const comment = await team.control.inject({
      kind: 'hold',
      when: 'before',
      service: 'linear',
      subject: second.id,
      bodyIncludes: '## Repaired',
    });
    const approved = (await second.pull()).head.sha;
    await approve(second);
    await comment.hit(1, 100_000);
    expect((await second.pull()).head.sha).toBe(approved);
    await comment.release();
    await isMerged(second);

    const [built, repaired] = second.turns();
    expect(repaired).toMatchObject({ task: 'repair', thread: built!.thread });
    expect(repaired!.prompt).toMatch(/List apples[^]*Farmers asked for it[^]*`src\/list.txt`/);
    expect(await conflict.git.readFile('main', 'src/list.txt')).toBe(`first\n${second.key}\n${first.key}\n`);
    expect((await second.statuses()).slice(-3)).toEqual(['Ready to Merge', 'Merging', 'Merged / Deployed']);
    expect(await second.headlines()).toEqual(['Ready for review', 'Repaired', 'Merged']);
    expect((await second.comments())[1]).toMatch(/`src\/list.txt` combined[^]*-=======[^]*Kept both lines/);

    const steps = ['repair_start', 'repair_deterministic', 'repair_agent_start', 'repair_complete'];
    expect((await second.record())!.repair.steps.map(({ step }) => step)).toEqual(steps);
    const { events } = await (await second.workflow()).fetchHistory();
    const shown = events!.map((event) =>
      String(
        Buffer.from(
          event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.report?.data ?? [],
        ),
      ),
    );
    expect([...new Set(shown.join().match(/repair_\w+/g))]).toEqual(steps);
  },
);
