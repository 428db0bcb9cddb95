import { randomUUID } from 'node:crypto';
import { LinearClient, RatelimitedLinearError } from '@linear/sdk';
import { LinearWebhookClient } from '@linear/sdk/webhooks';
import { startStage } from './stage.ts';

const COMMENT = `mutation Say($input: CommentCreateInput!) { commentCreate(input: $input) { comment { id body } } }`;
const ATTACH = `mutation ($input: AttachmentCreateInput!) { attachmentCreate(input: $input) { success } }`;

let stage, person, control, issue;
beforeEach(async () => {
  stage = await startStage();
  ({ control } = stage);
  person = stage.person.linear;
  issue = await person.createIssue({ title: 'Add coupons', labels: ['skip-plan'], project: 'Checkout' });
});
afterEach(() => stage.close());

const read = async (fields) => (await stage.linear(`{ issue(id: "ENG-1") { ${fields} } }`)).data.issue;
const say = (body, id) => stage.linear(COMMENT, { input: { issueId: issue.id, body, id } });
const page = async (variables) =>
  (
    await stage.linear(
      `query ($filter: IssueFilter, $after: String, $all: Boolean, $order: PaginationOrderBy) {
        issues(filter: $filter, after: $after, includeArchived: $all, orderBy: $order) {
          nodes { number } pageInfo { hasNextPage endCursor }
        }
      }`,
      variables,
    )
  ).data.issues;
const numbers = async (variables) => (await page(variables)).nodes.map(({ number }) => number);

test('a move sends a signed webhook whose time is that of the issue and of its new span', async () => {
  const before = await read('state { id }');
  await stage.webhooks();
  await person.move(issue.key, 'Ready for Build');

  const [{ path, body, headers, payload }, ...others] = await stage.webhooks();
  const verify = (secret) =>
    new LinearWebhookClient(secret).verify(body, headers['linear-signature'], payload.webhookTimestamp);
  expect(verify(stage.env.LINEAR_WEBHOOK_SECRET)).toBe(true);
  expect(() => verify('another secret')).toThrow(/signature/);
  const { updatedAt, stateHistory } = await read('updatedAt stateHistory { nodes { startedAt endedAt } }');
  expect([path, others]).toEqual(['/webhooks/linear', []]);
  expect(payload).toMatchObject({
    type: 'Issue',
    action: 'update',
    actor: { name: 'Person' },
    updatedFrom: { stateId: before.state.id },
    data: {
      updatedAt,
      state: { name: 'Ready for Build' },
      project: { name: 'Checkout' },
      team: { key: 'ENG' },
    },
  });
  expect(stateHistory.nodes).toMatchObject([{ startedAt: updatedAt, endedAt: null }, { endedAt: updatedAt }]);
});

test('webhooks can be tripled, late or dropped, and a relation sends none', async () => {
  const blocker = await person.createIssue({ title: 'First' });
  await stage.webhooks();
  await person.addBlocker(issue.key, blocker.key);
  await control.configure({ webhooks: { copies: 3 } });
  await person.comment(issue.id, 'Three times');
  await control.configure({ webhooks: { drop: true } });
  await person.comment(issue.id, 'Never');
  expect((await stage.webhooks()).map(({ payload }) => payload.data.body)).toEqual(
    Array(3).fill('Three times'),
  );
  expect(
    (await read('inverseRelations { nodes { type issue { identifier } } }')).inverseRelations.nodes,
  ).toEqual([{ type: 'blocks', issue: { identifier: 'ENG-2' } }]);

  await control.configure({ webhooks: { drop: false, copies: 1, delayMs: 600_000 } });
  await person.comment(issue.id, 'Late');
  await expect(control.deliveriesIdle(100)).rejects.toThrow(/in vain/);
  expect((await control.deliveries()).slice(-3)).toMatchObject([
    { outcome: 'answered', status: 200 },
    { outcome: 'dropped' },
    { outcome: 'pending' },
  ]);
});

test('lists are filtered, leave out archived issues, and page newest first', async () => {
  for (let count = 0; count < 51; count++) await person.createIssue({ title: 'More' });
  const first = await page();
  expect([first.nodes.length, first.nodes[0], first.pageInfo.hasNextPage]).toEqual([
    50,
    { number: 52 },
    true,
  ]);
  expect(await page({ after: first.pageInfo.endCursor })).toMatchObject({
    nodes: [{ number: 2 }, { number: 1 }],
    pageInfo: { hasNextPage: false },
  });

  await person.move('ENG-7', 'Building');
  await person.move('ENG-1', 'Canceled');
  await stage.linear(ATTACH, {
    input: { issueId: 'ENG-9', url: 'https://example.com/x#pawl', title: 'Record' },
  });
  const attached = { attachments: { some: { url: { endsWith: '#pawl' } } } };
  const filter = { or: [attached, { state: { type: { nin: ['backlog'] } } }] };
  expect(await numbers({ filter })).toEqual([9, 7, 1]);
  expect(await numbers({ filter, order: 'updatedAt' })).toEqual([1, 7, 9]);
  expect(await numbers({ filter: { updatedAt: { gte: (await read('updatedAt')).updatedAt } } })).toEqual([1]);
  expect(await numbers({ filter: { updatedAt: { lt: '-P1D' } } })).toEqual([]);
  expect(await numbers({ filter: { labels: { name: { eqIgnoreCase: 'SKIP-plan' } } } })).toEqual([1]);
  await person.graphql('mutation { issueDelete(id: "ENG-9") { success } }');
  expect(await numbers({ filter: attached })).toEqual([]);
  expect(await numbers({ filter: attached, all: true })).toEqual([9]);
});

test.each([
  ['an unknown field', '{ viewer { shoeSize } }', /shoeSize/],
  ['an unknown issue', '{ issue(id: "ENG-99") { id } }', /Entity not found: Issue/],
  ['a page over 250', '{ issues(first: 251) { nodes { id } } }', /Argument Validation Error/],
  ['a costly query', '{ issues(first: 250) { nodes { comments { nodes { id } } } } }', /too complex/],
])('%s is refused', async (_, query, message) => {
  await expect(stage.linear(query)).rejects.toThrow(message);
});

test('a wrong key is refused, and the app has an account of its own', async () => {
  const viewer = (access) =>
    new LinearClient({ ...access, apiUrl: stage.info.linear.url }).client.rawRequest('{ viewer { app } }');
  await expect(viewer({ apiKey: 'wrong' })).rejects.toMatchObject({ type: 'AuthenticationError' });
  expect((await viewer({ accessToken: await control.linearAppToken() })).data.viewer.app).toBe(true);
});

test('a comment whose reply was lost is there once, and its repeat is a conflict', async () => {
  const id = randomUUID();
  await control.inject({
    kind: 'lost_reply',
    service: 'linear',
    operation: 'commentCreate',
    subject: 'ENG-1',
  });
  await expect(say('Once', id)).rejects.toThrow(/fetch failed/i);
  await expect(say('Once', id)).rejects.toThrow(/conflict on insert of Comment/i);
  expect(await person.comments(issue.id)).toMatchObject([{ id, user: { name: 'Pawl' } }]);
  expect(await control.requests()).toMatchObject([
    { service: 'linear', operation: 'Say', write: true, subject: issue.id, fault: 'lost_reply' },
    { fields: ['commentCreate'], status: 200 },
  ]);
});

test('an attachment is kept once per URL, and its metadata is flat', async () => {
  const attach = (metadata) =>
    stage.linear(ATTACH, {
      input: { issueId: issue.id, url: 'https://example.com/', title: 'Record', metadata },
    });
  await attach({ attempt: 1, old: 'yes' });
  await attach({ attempt: 2 });
  await expect(attach({ nested: {} })).rejects.toThrow(/strings or numbers/);
  expect((await person.attachments(issue.id)).map(({ metadata }) => metadata)).toEqual([{ attempt: 2 }]);
});

test('a rate limit lasts its time for Pawl and spares the person', async () => {
  const limit = await control.inject({ kind: 'rate_limit', service: 'linear', forMs: 600_000 });
  await expect(read('id')).rejects.toBeInstanceOf(RatelimitedLinearError);
  await expect(read('id')).rejects.toMatchObject({ status: 400, requestsRemaining: 0 });
  expect(await person.status(issue.id)).toBe('Backlog');
  await limit.release();
  expect((await stage.linear('{ viewer { id } }')).headers.get('x-ratelimit-requests-remaining')).toBe(
    '2499',
  );
});

test('errors come so many times, only for their subject, and write nothing', async () => {
  await control.inject({ kind: 'server_error', service: 'linear', subject: 'ENG-2' });
  await control.inject({ kind: 'server_error', service: 'linear', operation: 'Say', times: 2 });
  await control.inject({ kind: 'permanent_error', service: 'linear', bodyIncludes: 'Forbidden' });
  await expect(say('One')).rejects.toMatchObject({ status: 503 });
  await expect(say('Two')).rejects.toMatchObject({ status: 503 });
  await say('Three');
  await expect(say('Forbidden')).rejects.toMatchObject({ type: 'Forbidden' });
  expect(await person.comments(issue.id)).toMatchObject([{ body: 'Three' }]);
});

test.each([
  ['before', 'release', 0, 1, 'fulfilled'],
  ['before', 'discard', 0, 0, 'rejected'],
  ['after', 'release', 1, 1, 'fulfilled'],
])('a call held %s its write, then %s', async (when, ending, meanwhile, atLast, status) => {
  const hold = await control.inject({ kind: 'hold', when, service: 'linear' });
  const call = Promise.allSettled([say('Held')]);
  await hold.hit();
  expect(await person.comments(issue.id)).toHaveLength(meanwhile);
  await hold[ending]();
  expect(await call).toMatchObject([{ status }]);
  expect(await person.comments(issue.id)).toHaveLength(atLast);
});

test('early history and short spans can be hidden', async () => {
  await person.move(issue.id, 'Planning');
  await control.configure({ hideEarlyHistory: false, shortestSpanMs: 600_000 });
  await person.move(issue.id, 'Building');
  expect((await read('history { nodes { actor { name } toState { name } } }')).history.nodes).toEqual([
    { actor: { name: 'Person' }, toState: { name: 'Building' } },
  ]);
  expect(await person.statuses(issue.id)).toEqual(['Backlog', 'Building']);
});

test('Markdown is rewritten outside code, and an edit does not rewrite it twice', async () => {
  await control.configure({ rewriteMarkdown: true });
  const { id, body } = await person.comment(
    issue.id,
    '- [docs](https://a.example/b), notes.md, ENG-1, UTF-8, a_b [c]\n- `a_b.md`\n```\n- x_y\n```',
  );
  expect(body).toBe(
    `* [docs](<https://a.example/b>), [notes.md](<http://notes.md>), [ENG-1](<${issue.url}>), UTF-8, a\\_b \\[c\\]` +
      '\n* `a_b.md`\n```\n- x_y\n```',
  );
  await person.editComment(id, `${body}\nMore`);
  expect(await person.comments(issue.id)).toMatchObject([{ body: `${body}\nMore` }]);
  await person.deleteComment(id);
  expect(await person.comments(issue.id)).toEqual([]);
});

test("an issue that changes team keeps its id, and takes only that team's statuses", async () => {
  const { state } = await read('state { id }');
  await person.createTeam('OPS');
  await person.update(issue.id, { teamId: 'OPS' });
  expect(await read('id identifier')).toEqual({ id: issue.id, identifier: 'OPS-1' });
  await expect(person.update(issue.id, { stateId: state.id })).rejects.toThrow(/Discrepancy/);
});

test('the GitHub integration moves an issue, unless the PR says to ignore it', async () => {
  const { git, github } = stage.person;
  const ignored = await person.createIssue({ title: 'Left alone' });
  await control.configure({ gitIntegration: true });
  await git.push('eng-1-coupons', { 'a.txt': 'a' });
  const pull = await github.openPull({ head: 'eng-1-coupons', title: 'ENG-2 too', body: 'Ignore ENG-2' });
  await github.mergePull(pull.number);
  expect(await person.statuses(issue.id)).toEqual(['Backlog', 'Planning', 'Merged / Deployed']);
  expect(await person.attachments(issue.id)).toMatchObject([{ url: pull.html_url }]);
  expect(await person.statuses(ignored.id)).toEqual(['Backlog']);
});

test('history shows who changed labels, and only the net change of a group', async () => {
  await control.configure({ hideEarlyHistory: false });
  const app = person.as(await control.linearAppToken());
  await person.addLabel(issue.id, 'pawl');
  await person.addLabel(issue.id, 'slip');
  await person.removeLabel(issue.id, 'slip');
  await app.removeLabel(issue.id, 'pawl');
  const { history } = await read(
    'history { nodes { actor { name } addedLabels { name } removedLabels { name } } }',
  );
  expect(history.nodes).toEqual([
    { actor: { name: 'Automation' }, addedLabels: null, removedLabels: [{ name: 'pawl' }] },
    { actor: { name: 'Person' }, addedLabels: [{ name: 'pawl' }], removedLabels: null },
  ]);
  expect(await person.labels(issue.id)).toEqual(['skip-plan']);
  const { data, updatedFrom } = (await stage.webhooks()).at(-1).payload;
  expect([updatedFrom.labelIds.length, data.labelIds.length]).toEqual([2, 1]);
});

test('a thread is one level deep, and children keep an order that a person can change', async () => {
  const root = await person.comment(issue.id, 'Which colour?');
  const reply = await person.reply(root.id, 'Red');
  expect(reply.parentId).toBe(root.id);
  await expect(person.reply(reply.id, 'Blue')).rejects.toThrow(/top level comment/);

  const first = await person.createIssue({ title: 'First', parent: issue.key });
  const second = await person.createIssue({ title: 'Second', parent: issue.key });
  expect(await person.children(issue.id)).toEqual([first, second]);
  await person.update(second.id, { subIssueSortOrder: 0 });
  expect(await person.children(issue.id)).toEqual([second, first]);
});

test('review activity moves an issue to In Review, where the team has it', async () => {
  const { git, github } = stage.person;
  await person.addStatus('In Review');
  await control.configure({ gitIntegration: true });
  await git.push('eng-1-coupons', { 'a.txt': 'a' });
  const { number } = await github.openPull({ head: 'eng-1-coupons', title: 'Coupons' });
  await github.as((await control.accounts()).githubBotToken).approve(number);
  expect(await person.status(issue.id)).toBe('In Review');
});
