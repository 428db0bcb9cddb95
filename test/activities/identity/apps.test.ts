import { z } from 'zod';
import { connectGitHub } from '../../../activities/github/api.ts';
import { createRepoSources } from '../../../activities/github/repo-source.ts';
import { appKey } from '../../../activities/identity/key.ts';
import { connectLinear } from '../../../activities/linear/api.ts';
import { createLinearUploads } from '../../../activities/linear/uploads.ts';
import { childEnvironment } from '../../../activities/process/environment.ts';
import { knownSecrets } from '../../../activities/secrets/known-secrets.ts';
import { createRedactor } from '../../../activities/secrets/redactor.ts';
import { createWorkspaces } from '../../../activities/workspace/workspaces.ts';
import { githubCredential, linearCredential } from '../../../config/credentials.ts';
import { type Config, loadConfig } from '../../../config/load.ts';
import { startStage } from '../../sandbox/stage.ts';

const SHOP = 'acme/shop';
const REPO = 'GET /repos/{owner}/{repo}';
const signal = new AbortController().signal;

let stage: Awaited<ReturnType<typeof startStage>>;
let config: Config;
beforeAll(async () => {
  stage = await startStage({ apps: true });
  config = await loadConfig(`${stage.dir}/pawl.yaml`, { PATH: process.env.PATH });
});
afterAll(() => stage.close());

const withEnv = (env: object): Config => ({ ...config, env: { ...config.env, ...env } });

const SERVICES = {
  linear: {
    grant: 'POST /oauth/token',
    connect(redactor?) {
      const api = connectLinear(config, redactor);
      const token = async () => (await api.authorization()).replace('Bearer ', '');
      return { ...api, token, call: () => api.send('Teams', {}, z.unknown()) };
    },
  },
  github: {
    grant: 'POST /app/installations/{installation_id}/access_tokens',
    connect(redactor?) {
      const api = connectGitHub(config, redactor);
      const call = () => api.send(SHOP, REPO, {}, z.unknown());
      return { ...api, call, token: () => api.token(SHOP), refusal: () => api.refusal(SHOP) };
    },
  },
};

describe.each(['linear', 'github'] as const)('as an app on %s', (service) => {
  const { grant } = SERVICES[service];
  const connect = (redactor?) => SERVICES[service].connect(redactor);
  const grants = async () =>
    (await stage.control.requests()).filter(({ operation }) => operation === grant).length;

  test('each expiry costs one new token, however many calls meet it, and all are redacted', async () => {
    const redactor = createRedactor([]);
    const client = connect(redactor);
    const before = await grants();
    const tokens = new Set<string>();
    for (let round = 1; round <= 4; round++) {
      await Promise.all(Array.from({ length: 8 }, client.call));
      expect(await grants()).toBe(before + round);
      tokens.add(await client.token());
      await stage.control.expireTokens(service);
    }
    expect(redactor.redact([...tokens].join(''))).toMatch(/^(\[redacted \w+ app token\]){4}$/);
  });

  test('the client tells the quota that the last reply named', async () => {
    const client = connect();
    expect(client.quota()).toBeNull();
    await client.call();
    const { remaining, limit, resetAt } = client.quota()!;
    expect(remaining).toBeLessThan(limit);
    expect(resetAt).toBeGreaterThan(Date.now());
    const fault = await stage.control.inject({ service, kind: 'rate_limit', forMs: 60_000 });
    await expect(client.call()).rejects.toMatchObject({ type: 'Transient' });
    await fault.release();
    expect(client.quota()).toMatchObject({ remaining: 0, limit });
  });

  test('an outage of the token service is no refusal', async () => {
    const client = connect();
    const fault = await stage.control.inject({ service, operation: grant, kind: 'server_error' });
    await expect(client.call()).rejects.toMatchObject({ type: 'Transient' });
    await fault.release();
    expect(client.refusal()).toBeNull();
    await client.call();
  });

  test('a revoked secret is named, and its successor works', async () => {
    const client = connect();
    await client.call();
    config = withEnv(await stage.control.revokeKey(service));
    await expect(client.call()).rejects.toMatchObject({ type: 'KeyRefused' });
    expect(client.refusal()).toMatch(/does not accept \w+_ID and \w+ \(.*\)\. Replace them/);
    await connect().call();
  });
});

test('a token is renewed before its end, with no call refused', async () => {
  const lifetimes = [0, 0, 3_600_000];
  let grants = 0;
  const key = appKey('Test', async () => ({ lifetimeMs: lifetimes[grants++]!, token: `token ${grants}` }));
  const used = [];
  for (let call = 0; call < 4; call++) used.push(await key.token());
  expect(used).toEqual(['token 1', 'token 2', 'token 3', 'token 3']);
});

test('each repo has its own token, and a repo without the app is named', async () => {
  await stage.control.addRepo('other/site', { files: { 'a.txt': 'a' } });
  const github = connectGitHub(config);
  await Promise.all([SHOP, 'other/site'].map((repo) => github.send(repo, REPO, {}, z.unknown())));
  await expect(github.send('acme/gone', REPO, {}, z.unknown())).rejects.toThrow(/no access to acme\/gone/);
  expect(github.refusal(SHOP)).toBeNull();
  const headers = { authorization: `token ${await github.token(SHOP)}` };
  expect((await fetch(`${stage.info.github.url}/repos/other/site`, { headers })).status).toBe(404);
});

test('REST, GraphQL and git work on an Enterprise server, and git outlives an expiry', async () => {
  const github = connectGitHub({ ...config, github: { apiUrl: `${stage.info.github.url}/api/v3` } });
  const query = 'query Name($owner: String!) { repository(owner: $owner, name: "shop") { __typename } }';
  expect(await github.graphql(SHOP, query, { owner: 'acme' }, z.unknown())).toEqual({
    repository: { __typename: 'Repository' },
  });
  const source = await createRepoSources(github)(SHOP);
  await stage.control.expireTokens('github');
  const workspaces = createWorkspaces({ ...config, redactor: createRedactor([]) });
  const request = { id: 'one', source, baseBranch: 'main', branch: 'work' };
  expect((await workspaces.ensure(request, signal)).id).toBe('one');

  config = withEnv(await stage.control.revokeKey('github'));
  await expect(workspaces.ensure(request, signal)).rejects.toMatchObject({ type: 'KeyRefused' });
});

test('a download outlives an expiry', async () => {
  const linear = connectLinear(config);
  const url = await stage.person.linear.upload('note.txt', 'text/plain', Buffer.from('Hello'));
  await linear.authorization();
  await stage.control.expireTokens('linear');
  const uploads = createLinearUploads(config.linear.uploadsUrl, linear);
  expect(await uploads.download(new URL(url), 100, signal)).toMatchObject({ bytes: Buffer.from('Hello') });
});

test('the private key is redacted in any spelling, and reaches no agent', () => {
  const { privateKey } = githubCredential(config) as { privateKey: string };
  const redactor = createRedactor(knownSecrets(config));
  for (const lineBreak of ['\n', '\r\n', '\\n', '\n    '])
    expect(redactor.redact(privateKey.replaceAll('\n', lineBreak))).not.toMatch(/[A-Za-z\d+/]{40}/);
  const pass = Object.keys(config.dotenv);
  const names = Object.keys(childEnvironment({ source: config.env, home: `${stage.dir}/home`, pass }));
  expect(names.filter((name) => pass.includes(name))).toEqual([]);
});

test('an app comes before a personal key, and half an app or a broken key is refused', () => {
  expect(linearCredential(withEnv({ LINEAR_API_KEY: 'key' })).kind).toBe('app');
  expect(() => linearCredential(withEnv({ LINEAR_API_KEY: 'key', LINEAR_CLIENT_SECRET: '' }))).toThrow(
    /LINEAR_CLIENT_ID is set, but LINEAR_CLIENT_SECRET is not/,
  );
  expect(() => githubCredential(withEnv({ GITHUB_APP_PRIVATE_KEY: './app.pem' }))).toThrow(/whole text/);
});
