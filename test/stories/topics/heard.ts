import { readFile } from 'node:fs/promises';
import { REPO_FILES } from '../../e2e/commands.ts';
import { ownFile } from '../../e2e/team-issue.ts';
import { gate } from '../../support/puppet/puppeteer.ts';
import { storiesAbout } from '../story.ts';

const story = storiesAbout('what is said');
const ready = (team, build, fields = {}) =>
  team.issue({ status: 'Ready for Build', agent: { build }, ...fields });

story('a question below a sentence is asked, and the draft stays back', async (team) => {
  const issue = await ready(team, (turn) =>
    ownFile(turn).then(() => 'I drafted it.\nBLOCKED: Which colour?'),
  );
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toMatch(
    /agent_asks[^]*> Which colour\?[^]*What to do[^]*> I drafted it\./,
  );
  expect([issue.turns().length, await issue.pulls()]).toEqual([1, []]);
});

story('a finding is posted whole after one turn', async (team) => {
  const finding = `Each item is fetched apart. ${'Look. '.repeat(1500)}That is all.`;
  const issue = await ready(team, () => `ANSWER: ${finding}`, { title: 'Why is checkout slow?' });
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toContain(finding);
  expect([await issue.headlines(), issue.turns().length, await issue.pulls()]).toEqual([['Answer'], 1, []]);
});

story("a block shows the agent's last words", async (team) => {
  const issue = await ready(team, () => 'Your quota is used up until 3 pm.');
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toMatch(
    /no_changes[^]*last words[^]*> Your quota is used up until 3 pm\./,
  );
});

story('the Builder gets all of a very long description', async (team) => {
  const description = `${'Background. '.repeat(6000)}Call it Zed.`;
  let file = '';
  const build = async (turn) => {
    file = await readFile(/`(\S+issue\.md)`/.exec(turn.prompt)![1]!, 'utf8');
    return ownFile(turn).then(() => 'Done.');
  };
  await (await ready(team, build, { description })).reaches('PM Review');
  expect(file).toContain(description);
});

story('a handoff says in three lines what changed and what to do', async (team) => {
  const issue = await ready(team, (turn) =>
    ownFile(turn).then(() => '## Summary\n\nAdds coupons.\n\nDetails.'),
  );
  await issue.reaches('PM Review');
  expect((await issue.lastComment()).split('\n\n').slice(0, 4)).toEqual([
    '## Ready for review',
    '**What changed:** Adds coupons.',
    expect.stringMatching(/^\*\*What to do:\*\* Review \[.+#\d+\].* To approve, move .* For changes, reply/),
    '### Files',
  ]);
});

story('an issue whose repo leaves the config says so once, and goes on when it is back', async (team) => {
  const issue = await team.issueInReview();
  await team.control.addRepo(`${team.owner}/other`, { files: REPO_FILES });
  const { repos } = team.written;
  await team.configure((config) => (config.repos = [{ repo: `${team.owner}/other` }]));
  await issue.waitsFor('repo_removed');
  await team.configure(() => {});
  await team.reconciled();
  expect(await issue.headlines()).toEqual(['Ready for review', 'Waiting for its repo']);
  expect(await issue.lastComment()).toMatch(/no longer among[^]*What to do[^]*What was kept:\*\* \[#/);

  await team.configure((config) => (config.repos = repos));
  await issue.waitsFor('review');
});

story('a merge by hand in mid-revision says what became of the revision', async (team) => {
  const { opened } = gate();
  const issue = await team.issueInReview({ agent: { revise: () => opened } });
  await team.linear.comment(issue.id, 'Rename it');
  await issue.move('Needs Revision');
  await issue.until('to be revised', () => issue.turns('revise').length > 0);
  await team.github.mergePull((await issue.pull()).number);
  await issue.reaches('Merged / Deployed');
  expect(await issue.lastComment()).toMatch(
    /revision was under way[^]*kept any unpushed[^]*file a new issue/,
  );
});

story("an issue that was ready before Pawl's first start is told once why it waits", async (team) => {
  let issue;
  await team.loseTemporal({
    meanwhile: async () => void (issue = await team.issue({ status: 'Ready for Build' })),
  });
  await team.loseTemporal();
  await team.reconciled();
  expect([await issue.headlines(), issue.turns()]).toEqual([['Not started'], []]);
  expect(await issue.lastComment()).toContain(`pawl start ${issue.key}`);
});
