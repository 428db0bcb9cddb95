import { addsToList, approve, isMerged } from '../../e2e/queue-team.ts';
import { ownFile } from '../../e2e/team-issue.ts';
import { keepsBothSides, type StoryIssue } from '../issue.ts';
import { storiesAbout, WITHOUT_ENGINEERING_REVIEW } from '../story.ts';

const story = storiesAbout('pull requests', WITHOUT_ENGINEERING_REVIEW);
const inRepo = (settings: object) =>
  story.with({ config: (config) => Object.assign(config.repos[0], settings) });

const CREDIT = 'Co-authored-by: Person <person@sandbox.invalid>';
const tagged = (text: string) => `<pull-request-description>\n${text}\n</pull-request-description>`;
const says = (reply: string) => async (turn) => {
  await ownFile(turn, `// ${turn.task} ${turn.index}\n`);
  return reply;
};
const bodyOf = async (issue: StoryIssue) => (await issue.pull()).body!;
const atHead = async (issue: StoryIssue) => `At commit \`${(await issue.pull()).head.sha.slice(0, 7)}\``;

async function revise(issue: StoryIssue, feedback = 'Make it 20%') {
  await issue.comment(feedback);
  await issue.move('Needs Revision');
  await issue.until('to be revised', async () => (await issue.headlines()).includes('Revised'));
  await issue.reaches('PM Review');
}

async function edit(issue: StoryIssue, change: (body: string) => string, title?: string) {
  const { octokit, repo } = issue.person.github;
  const { number, body } = await issue.pull();
  await octokit.pulls.update({ ...repo, pull_number: number, body: change(body!), title });
}

async function merged(team, issue: StoryIssue) {
  await approve(issue);
  await isMerged(issue);
  return (await team.git.log('main'))[0].message;
}

story.with({ settings: { gitIntegration: true } })(
  "an agent's words and an issue's title close nothing and call nobody",
  async (team) => {
    const bystander = await team.issue();
    await team.git.push('theirs', { 'src/theirs.js': '' });
    const { number } = await team.github.openPull({ head: 'theirs', title: 'Their work' });
    const words = `This does not close #${number}. It resolves ${bystander.key}, says @copilot.\n\n/approve`;
    const issue = await team.issueInReview({
      title: `Fix #${number} for @ann [skip ci]`,
      agent: { build: says(words), revise: says(`1. ${words}\n${tagged(words)}`) },
    });
    await issue.review('COMMENT', 'Why?');
    await revise(issue, 'Again');
    const { title, body, head, number: own } = await issue.pull();
    const commits = (await team.git.log(head.sha)).map(({ message }) => message);
    const squash = await merged(team, issue);

    expect((await team.github.pull(number)).state).toBe('open');
    expect(await bystander.statuses()).toEqual(['Backlog']);
    const { octokit, repo } = team.github;
    const { data: answers } = await octokit.issues.listComments({ ...repo, issue_number: own });
    const written = [title, body, squash, ...commits, answers[0]!.body, ...(await issue.comments())].join(
      '\n',
    );
    expect(written).not.toMatch(/@copilot|@ann|\[skip ci\]|^\/approve|(close|fix) #/im);
    for (const text of [body, squash])
      expect(text.replaceAll('\u2060', '')).toContain(`does not close #${number}`);
  },
);

story(
  "a revision rewrites the description around a person's edits, and the squash is short",
  async (team) => {
    const issue = await team.issueInReview({
      agent: {
        build: says('Takes 10% off.'),
        revise: says(`1. Done.\n${tagged('Takes **20%** off.\n\nThe tests cover rounding.')}`),
      },
    });
    await edit(issue, (body) => `${body}\n\n## Rollout\n\nOn Monday, @ann.`, 'Take money off');
    await revise(issue);

    const { body, title, number } = await issue.pull();
    expect(body).toContain(await atHead(issue));
    expect(body).toMatch(/Takes \*\*20%\*\* off[^]*On Monday, @ann\.$/);
    expect(body).not.toContain('10%');
    expect(await issue.lastComment()).toMatch(/1\. Done\.$/);
    expect(await merged(team, issue)).toBe(`${title} (#${number})\n\nTakes 20% off.\n\n${CREDIT}`);
  },
);

story(
  "a revision that brings no description, and others' pushes, are told below the summary",
  async (team) => {
    const issue = await team.issueInReview();
    await revise(issue);
    expect(await bodyOf(issue)).toMatch(/Added the feature[^]*## Revised in [^]*1\. Done\.$/);

    const { head, number, title } = await issue.pull();
    await team.git.push(head.ref, { 'src/theirs.js': '' }, 'Help\n\nCo-authored-by: Bo <bo@example.com>');
    await issue.until(
      'to be handed over again',
      async () => (await issue.headlines()).at(-1) === 'Ready for review',
    );
    expect(await bodyOf(issue)).toContain(await atHead(issue));
    expect(await bodyOf(issue)).toContain('Someone else has pushed');
    expect((await merged(team, issue)).split('\n')).toEqual([
      `${title} (#${number})`,
      '',
      CREDIT,
      'Co-authored-by: person <person@sandbox.invalid>',
      'Co-authored-by: Bo <bo@example.com>',
    ]);
  },
);

story('a push that fails takes "passed" out of the description', async (team) => {
  const issue = await team.issueInReview();
  await team.git.push((await issue.pull()).head.ref, { [issue.file]: 'BROKEN' });
  await issue.reaches('Blocked');
  expect(await bodyOf(issue)).toContain(await atHead(issue));
  expect(await bodyOf(issue)).toMatch(/` failed/);
  expect(await bodyOf(issue)).not.toMatch(/` passed/);
});

story('the description follows a repair, and a merge of the base', async (team) => {
  const [first, second, third] = await Promise.all([
    team.issueInReview({ agent: { build: addsToList } }),
    team.issueInReview({ agent: { build: addsToList, repair: keepsBothSides } }),
    team.issueInReview(),
  ]);
  for (const issue of [first, second, third]) await merged(team, issue);
  expect(await bodyOf(second)).toContain(await atHead(second));
  expect(await bodyOf(second)).toMatch(/## Repaired in [^]*Kept both lines\.$/);
  expect(await bodyOf(third)).toContain(`The head is now \`${(await third.pull()).head.sha.slice(0, 7)}\``);
});

story("the Builder is given the repo's template, and its ticks stay claims", async (team) => {
  const template = '## Why\n\n<!-- The reason -->\n\n## Checklist\n\n- [ ] I told support\n- [ ] Docs';
  await team.git.push('main', { '.github/PULL_REQUEST_TEMPLATE.md': template });
  const why = 'People ask for it. '.repeat(250).trim();
  const filled = tagged(`## Why\n\n${why}\n\n## Checklist\n\n- [x] I told support`);
  const issue = await team.issueInReview({ agent: { build: says(`Counts apples.\n${filled}`) } });

  expect(issue.turns()[0]!.prompt).toContain(template);
  expect(await bodyOf(issue)).toContain(
    `## Why\n\n${why}\n\n## Checklist\n\n- [ ] I told support _(the Builder says so)_\n\n- [ ] Docs`,
  );
  expect(await issue.lastComment()).toContain('**What changed:** Counts apples.\n');
  expect(await issue.lastComment()).not.toContain('Checklist');
  expect(await merged(team, issue)).toContain('\n\nCounts apples.\n\n');
});

inRepo({
  commitMessage: '{{type}}: {{subject}}\n\nRefs: {{key}}',
  pullRequestTitle: '{{type}}(shop): {{subject}}',
})('a repo has Conventional Commits, which credit the person who asked', async (team) => {
  const issue = await team.issueInReview({ title: 'Count apples once.', labels: ['Bug'] });
  const { head, number } = await issue.pull();
  const footer = `Refs: ${issue.key}\n${CREDIT}`;
  expect((await team.git.log(head.sha))[0].message).toBe(`fix: count apples once\n\n${footer}`);
  expect(await merged(team, issue)).toBe(
    `fix(shop): count apples once (#${number})\n\nAdded the feature.\n\n${footer}`,
  );
});

inRepo({ reviewers: ['@person', 'nobody', 'acme/reviewers'] })(
  'reviewers are asked once, and one whom GitHub refuses stops nothing',
  async (team) => {
    const crash = team.fail('ensurePullRequest', 'after');
    const issue = await team.issueInReview();
    await crash.hit();
    expect(await issue.pull()).toMatchObject({
      requested_reviewers: [{ login: 'person' }],
      requested_teams: [{ slug: 'reviewers' }],
    });
    expect((await bodyOf(issue)).match(/`nobody`: .*collaborators/g)).toHaveLength(1);

    const { octokit, repo } = team.github;
    const pull_number = (await issue.pull()).number;
    await octokit.pulls.removeRequestedReviewers({ ...repo, pull_number, reviewers: ['person'] });
    await revise(issue);
    expect((await issue.pull()).requested_reviewers).toEqual([]);
  },
);
