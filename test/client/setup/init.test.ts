import { createHmac } from 'node:crypto';
import { readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import { execa } from 'execa';
import { parse } from 'yaml';
import { connectServices } from '../../../activities/issue/context.ts';
import type { Prompts } from '../../../client/setup/prompts.ts';
import { InputError } from '../../../config/input-error.ts';
import { loadConfig } from '../../../config/load.ts';
import { json, listen, type Request } from '../../../sandbox/http.ts';
import { type Office, openOffice } from './office.ts';

let office: Office;
beforeAll(async () => {
  office = await openOffice({ stock: true });
  const files = {
    'package.json':
      '{"scripts":{"test":"vitest"},"commitlint":{"extends":["@commitlint/config-conventional"]}}',
    'pnpm-lock.yaml': '',
  };
  await office.control.addRepo('acme/web', { files, defaultBranch: 'trunk' });
  await office.control.addRepo('acme/data', {
    files: {
      'uv.lock': '',
      'pyproject.toml': '[dependency-groups]\ntest = ["pytest"]',
      'tests/test_load.py': '',
      '.husky/commit-msg': 'npx validate-conventional-commit',
      'compose.yaml':
        'services: { db: { image: postgres, environment: [POSTGRES_DB=data] }, cache: { image: redis } }',
    },
  });
});
afterAll(() => office.close());

const repo = ['acme/shop'];
const writes = async () => (await office.control.requests()).filter(({ write }) => write).length;
const connects = async (path: string) => (await connectServices(await loadConfig(path, {}))).directory.teams;

test('a new team gets the simple board, which is two labels and no status', async () => {
  const [folder, team] = [await office.newFolder(), await office.newTeam()];
  await office.person.linear.addStatus('Blocked', 'started', team.id);
  const [statuses, before] = [await office.person.linear.teamStatuses(team.id), await writes()];
  const { lines, notes } = await folder.init({ team: [team.key], repo });
  expect(lines.filter((line) => line.startsWith('In '))).toEqual([
    `In ${team.key}, create the label pawl`,
    `In ${team.key}, create the label pawl-needs-you`,
  ]);
  expect(notes).toContainEqual(
    expect.stringMatching(/label it pawl and have it in Todo.* In Progress, then Done/),
  );
  expect([await writes(), await office.person.linear.teamStatuses(team.id)]).toEqual([before + 2, statuses]);
  expect(parse(await folder.read('pawl.yaml')).lifecycle).toEqual({ board: 'simple' });
  const again = await folder.proposal();
  expect([again.changes, again.notes.filter((note) => note.includes('label'))]).toEqual([[], []]);

  await office.person.linear.createIssue({ title: 'Old', team: team.key, status: 'Todo', labels: ['auto'] });
  const mapped = await folder.init({ map: ['startLabel=auto', 'pmReview=Blocked'] });
  expect(mapped.notes.slice(-2)).toEqual([
    expect.stringMatching(/label it auto.* then Blocked, then Done/),
    expect.stringMatching(/1 issue with that label already.* will start on all/),
  ]);
});

test('a board that was chosen stays, until --board names the other', async () => {
  const [folder, team] = [await office.newFolder(), await office.newTeam()];
  const boardIn = async ({ path }: typeof folder) => (await loadConfig(path, {})).lifecycle.board;
  await folder.init({ team: [team.key], repo, board: 'detailed' });
  await folder.init({ team: [(await office.newTeam()).key] });
  expect(await boardIn(folder)).toBe('detailed');

  const fresh = await office.newFolder();
  await fresh.init({ team: [team.key], repo });
  expect(await boardIn(fresh)).toBe('detailed');

  await fresh.init({ board: 'simple' });
  await fresh.init();
  expect(await boardIn(fresh)).toBe('simple');
});

test('for the detailed board a stock team gets what it lacks, only once it is agreed to, and only once', async () => {
  const [folder, before] = [await office.newFolder(), await writes()];
  const flags = {
    team: ['engineering'],
    repo,
    map: ['building=in progress', 'Merged / Deployed=Done', 'requiresPlan=feature'],
  };
  await folder.proposal(flags);
  expect([await readdir(folder.dir), await writes()]).toEqual([[], before]);

  const { lines, failure } = await folder.init(flags);
  expect(failure).toBeNull();
  expect(lines.filter((line) => line.includes('create the status'))).toHaveLength(11);
  expect(lines.filter((line) => line.includes('label'))).toContain('In ENG, create the label skip-plan');
  expect(await writes()).toBe(before + 12);
  const [team] = await connects(folder.path);
  expect(team!.states).toMatchObject({
    building: { name: 'In Progress' },
    merged: { name: 'Done' },
    blocked: { name: 'Blocked' },
  });
  expect(parseEnv(await folder.read('.env'))).toEqual(office.keys);
  expect((await stat(join(folder.dir, '.env'))).mode & 0o777).toBe(0o600);
  expect(await folder.read('.gitignore')).toBe('.env\n.pawl/\n');
  expect(await folder.read('pawl.yaml')).toMatch(
    /^# yaml-language-server: \$schema=\.\/pawl\.schema\.json\n/,
  );

  expect((await folder.proposal(flags)).changes).toEqual([]);
  expect((await folder.proposal({}, {})).changes).toEqual([]);
});

test('it counts the issues in a status that would become a ready one', async () => {
  const [folder, team] = [await office.newFolder(), await office.newTeam()];
  for (const status of ['Todo', 'Todo', 'In Progress', 'Backlog'])
    await office.person.linear.createIssue({ title: 'Old', team: team.key, status });
  const first = await folder.init({ team: [team.key], repo, map: ['readyForBuild=Todo'] });
  expect(first.notes).toContainEqual(
    expect.stringMatching(/Todo.* 2 issues already. Pawl leaves those alone/),
  );
  const again = await folder.proposal({ map: ['readyForPlanning=Backlog'] });
  expect(again.notes).toContainEqual(expect.stringMatching(/Backlog.* 1 issue already.* will start on all/));
});

test("a team that is added later does not take on another's mapping", async () => {
  const [folder, one, two] = [await office.newFolder(), await office.newTeam(), await office.newTeam()];
  await folder.init({ team: [one.key], repo, map: ['readyForBuild=Todo'] });
  await folder.init({ team: [two.key] });
  const ready = (await connects(folder.path)).map(({ states }) => states.readyForBuild!.name);
  expect(ready).toEqual(['Todo', 'Ready for Build']);
});

test("it guesses each repo's branch, merge method, commands and services", async () => {
  await office.person.github.octokit.repos.update({ owner: 'acme', repo: 'web', allow_squash_merge: false });
  const folder = await office.newFolder();
  await folder.init({ team: ['ENG'], repo: ['https://github.com/acme/web.git', 'ACME/data'] });
  expect(parse(await folder.read('pawl.yaml')).repos).toEqual([
    {
      repo: 'acme/web',
      baseBranch: 'trunk',
      mergeMethod: 'merge',
      pullRequestTitle: '{{type}}: {{subject}}',
      commitMessage: '{{type}}: {{subject}}\n\nRefs: {{key}}',
      setup: ['pnpm install --frozen-lockfile'],
      validate: ['pnpm test'],
    },
    {
      repo: 'acme/data',
      baseBranch: 'main',
      pullRequestTitle: expect.stringMatching(/^{{type}}: /),
      commitMessage: expect.stringMatching(/^{{type}}: /),
      setup: ['uv sync --frozen --group test'],
      validate: ['uv run --no-sync python -m pytest'],
      services: [{ name: 'postgres', database: 'data' }, 'redis'],
    },
  ]);
});

test("a second run keeps a person's edits and comments, in any short form", async () => {
  const [one, two] = [await office.newTeam(), await office.newTeam()];
  const folder = await office.newFolder({
    'pawl.yaml': `# Ours\r\nlinear:\r\n    teams: ${one.key} # the first\r\n    statuses:\r\nrepos: acme/shop\r\nbudget: {usd: $25} # enough\r\n`,
    '.env': `# Rotated in May\nexport GITHUB_TOKEN=${office.keys.GITHUB_TOKEN} # the bot's\nOTHER=1`,
    '.gitignore': '.env*\nout',
  });
  await folder.init({ team: [two.key], map: ['merged=Done'], validate: ['make check', 'echo a, b'] });
  const text = await folder.read('pawl.yaml');
  for (const kept of ['# Ours', '# the first', '\n    teams:', 'budget: {usd: $25} # enough'])
    expect(text).toContain(kept);
  expect(parse(text)).toMatchObject({
    linear: { teams: [one.key, { key: two.key, statuses: { merged: 'Done' } }] },
    repos: [{ repo: 'acme/shop', validate: ['make check', 'echo a, b'] }],
  });
  expect((await connects(folder.path)).map(({ states }) => states.merged!.name)).toEqual([
    'Merged / Deployed',
    'Done',
  ]);
  expect(await folder.read('.env')).toBe(
    `# Rotated in May\nexport GITHUB_TOKEN=${office.keys.GITHUB_TOKEN} # the bot's\nOTHER=1\nLINEAR_API_KEY=${office.keys.LINEAR_API_KEY}\n`,
  );
  expect(await folder.read('.gitignore')).toBe('.env*\nout\n.pawl/\n');
});

test('after a lost reply, the same command finishes the work', async () => {
  const [folder, team] = [await office.newFolder(), await office.newTeam()];
  await office.control.inject({
    service: 'linear',
    kind: 'lost_reply',
    operation: 'CreateStatus',
    bodyIncludes: 'PR Open',
  });
  const flags = { team: [team.key], repo };
  expect((await folder.init({ ...flags, board: 'detailed' })).failure).toMatch(
    /create the status PR Open[^]*run the same command again/,
  );
  const rest = await folder.init(flags);
  expect([rest.failure, rest.lines[0]]).toEqual([null, `In ${team.key}, create the status Needs Revision`]);
  expect(await connects(folder.path)).toHaveLength(1);
});

test('webhooks are registered once, with the secrets that .env gets, as far as the keys may', async () => {
  const [pawl, pings] = [await listen(), [] as Request[]];
  pawl.serve(async (request) => (pings.push(request), json(200, {})));
  const folder = await office.newFolder();
  const flags = { team: ['ENG'], repo, webhookUrl: `${pawl.url}/webhooks/linear/` };
  const secrets = async () => parseEnv(await folder.read('.env'));
  const registered = async () =>
    (
      await office.person.linear.graphql<any>(
        '{ webhooks { nodes { url secret resourceTypes team { key } } } }',
      )
    ).webhooks.nodes;
  try {
    expect((await folder.init(flags)).byHand).toEqual([
      expect.stringContaining('may not manage the webhooks of acme/shop'),
    ]);
    expect(await secrets()).not.toHaveProperty('GITHUB_WEBHOOK_SECRET');

    await office.control.configure({ pawlIsAdmin: true });
    expect((await folder.init(flags)).byHand).toEqual([]);
    const signature = createHmac('sha256', (await secrets()).GITHUB_WEBHOOK_SECRET!)
      .update(pings[0]!.body)
      .digest('hex');
    expect([pings[0]!.url.pathname, pings[0]!.headers['x-hub-signature-256']]).toEqual([
      '/webhooks/github',
      `sha256=${signature}`,
    ]);
    expect((await folder.proposal(flags)).changes).toEqual([]);

    await writeFile(join(folder.dir, '.env'), '');
    expect(
      (await folder.init(flags)).lines.filter((line) => line.includes('update the webhook')),
    ).toHaveLength(2);
    expect(await registered()).toEqual([
      {
        url: `${pawl.url}/webhooks/linear`,
        secret: (await secrets()).LINEAR_WEBHOOK_SECRET,
        resourceTypes: ['Issue', 'Comment'],
        team: { key: 'ENG' },
      },
    ]);
  } finally {
    await pawl.close();
  }
});

test.each([
  [{ team: undefined }, /Name a team with --team KEY.*ENG \(Engineering\)/],
  [{ team: ['OPS'] }, /no team OPS.*ENG/],
  [{ repo: undefined }, /Name a repo.*acme\/shop, acme\/web/],
  [{ repo: ['acme/nope'] }, /no repo acme\/nope/],
  [{ repo: ['shop'] }, /must be owner\/name/],
  [{ map: ['pmReveiw=Todo'] }, /Did you mean pmReview/],
  [{ map: ['Todo'] }, /must be key=name/],
  [{ map: ['building=Doing'] }, /no status "Doing". It has: Backlog, Todo/],
  [{ map: ['building=Todo', 'revising=Todo'] }, /Each needs a status of its own/],
  [{ map: ['pmReview=Done'] }, /would count as finished/],
  [{ map: ['merged=Todo'] }, /not a completed status/],
  [{ map: ['skipPlan=quick'] }, /no label "quick"/],
  [{ map: ['skipPlan=Bug', 'requiresPlan=Bug'] }, /a label of its own/],
  [{ board: 'simple' as const, map: ['revising=Todo'] }, /simple board has no status for revising/],
  [{ board: 'simple' as const, map: ['startLabel=Bug', 'blockedLabel=Bug'] }, /a label of its own/],
  [{ board: 'detailed' as const, map: ['startLabel=Bug'] }, /Only the simple board has a start label/],
  [{ agent: 'command' }, /needs a program/],
  [{ webhookUrl: 'pawl.example.com' }, /must be a URL/],
])('%j is refused with its fix', async (flags, message) => {
  await office.newTeam();
  const attempt = (await office.newFolder()).proposal({ team: ['ENG'], repo, ...flags });
  await expect(attempt).rejects.toThrow(message);
  await expect(attempt).rejects.toBeInstanceOf(InputError);
});

test('a value that an anchor shares is not changed', async () => {
  const source =
    'repos:\n  - { repo: acme/shop, validate: &tests [npm test] }\n  - { repo: acme/web, validate: *tests }\n';
  const folder = await office.newFolder({ 'pawl.yaml': source });
  const flags = { team: ['ENG'], validate: ['make'] };
  await expect(folder.proposal({ ...flags, repo })).rejects.toThrow(
    'repos.0.validate is shared by an &anchor',
  );
  await folder.init({ ...flags, repo: ['acme/web'] });
  expect(parse(await folder.read('pawl.yaml')).repos.map((each: any) => each.validate)).toEqual([
    ['npm test'],
    ['make'],
  ]);
});

test('an outage is not taken for a bad key', async () => {
  await office.control.inject({ service: 'linear', kind: 'server_error', operation: 'Viewer' });
  await expect((await office.newFolder()).proposal()).rejects.toThrow(
    `Check the network and ${office.urls.linearUrl}`,
  );
});

test('no key goes into a .env that git tracks', async () => {
  const folder = await office.newFolder({ '.env': 'PORT=3000\n' });
  for (const args of [['init'], ['add', '.env']]) await execa('git', args, { cwd: folder.dir });
  await expect(folder.proposal({ team: ['ENG'], repo })).rejects.toThrow('git rm --cached .env');
});

/** Answers by the start of each question, in turn. Any other question gets its default. */
function answering(script: Record<string, unknown[]>) {
  const warnings: string[] = [];
  const answer = async (question: string, usual?: unknown): Promise<any> =>
    Object.entries(script)
      .find(([start]) => question.startsWith(start))?.[1]
      .shift() ?? usual;
  const ask: Prompts = {
    say() {},
    show() {},
    end() {},
    warn: (text) => void warnings.push(text),
    secret: (question) => answer(question, ''),
    text: (question, initial) => answer(question, initial),
    one: (question, choices, initial) => answer(question, initial ?? choices[0]!.value),
    some: (question, _choices, initial) => answer(question, initial),
    confirm: (question) => answer(question),
  };
  return { ask, warnings };
}

test('a person is asked for a key until it works, and is offered the usual mappings', async () => {
  const [folder, team] = [await office.newFolder(), await office.newTeam()];
  const { ask, warnings } = answering({
    'Linear API key': ['lin_api_mistyped', office.keys.LINEAR_API_KEY],
    'GitHub token': [office.keys.GITHUB_TOKEN],
    'Which teams': [[team.key]],
    'Which board': ['detailed'],
    'Which repos': [repo],
    'In acme/shop, what prepares': ['npm install'],
    ANTHROPIC_API_KEY: ['sk-ant-dummy'],
  });
  await folder.init({}, {}, ask);
  expect(warnings).toEqual([expect.stringContaining('does not accept LINEAR_API_KEY')]);
  expect(parseEnv(await folder.read('.env'))).toEqual({ ...office.keys, ANTHROPIC_API_KEY: 'sk-ant-dummy' });
  const { linear, repos } = parse(await folder.read('pawl.yaml'));
  expect(linear.teams).toEqual([{ key: team.key, statuses: { building: 'In Progress', merged: 'Done' } }]);
  expect(repos[0]).toMatchObject({ setup: ['npm install'], validate: ['npm test'] });
});

test('a Linear app and a GitHub App work in place of personal keys', async () => {
  const apps = await openOffice({ stock: true, apps: true });
  try {
    const { LINEAR_CLIENT_ID, LINEAR_CLIENT_SECRET, GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY } = apps.keys;
    const folder = await apps.newFolder({ 'app.pem': GITHUB_APP_PRIVATE_KEY! });
    const { ask } = answering({
      'How will Pawl sign in': ['app', 'app'],
      "The app's client ID": [LINEAR_CLIENT_ID],
      'Its client secret': [LINEAR_CLIENT_SECRET],
      "The app's ID": [GITHUB_APP_ID],
      'The path': [join(folder.dir, 'missing.pem'), join(folder.dir, 'app.pem')],
    });
    const { byHand, failure } = await folder.init({ webhookUrl: 'http://127.0.0.1:1' }, {}, ask);
    expect([failure, byHand[0]]).toEqual([
      null,
      expect.stringContaining("An app's webhook is set in its settings"),
    ]);
    expect((await loadConfig(folder.path, {})).repos.map((each) => each.repo)).toEqual(repo);
    expect((await folder.proposal({}, {})).changes).toEqual([]);
    await expect(folder.proposal({}, { GITHUB_APP_ID: '1' })).rejects.toThrow(
      'does not accept GITHUB_APP_ID',
    );
  } finally {
    await apps.close();
  }
});
