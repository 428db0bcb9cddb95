import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { findRunningTemporal } from '../../workers/temporal/running.ts';
import { GET, listeners } from '../activities/network/listener.ts';
import { describeIsolated } from '../activities/process/bubblewrap.ts';
import { ownFile, PLAN } from './team-issue.ts';
import { VALIDATE } from './commands.ts';
import { sharedTeam } from './team.ts';

const DEPLOY_KEY = 'planted-deploy-key-7f3a9c';
const REGISTRY_TOKEN = 'planted-registry-token-90d1';
const registry = createServer(({ headers }, response) =>
  response.writeHead(headers.authorization === `Bearer ${REGISTRY_TOKEN}` ? 200 : 401).end('package\n'),
);
beforeAll(() => once(registry.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => registry.close().closeAllConnections());
const registryHost = () => `127.0.0.1:${(registry.address() as AddressInfo).port}`;
const download = () => `${GET} -H "Authorization: Bearer $REGISTRY_TOKEN" ${registryHost()}`;

const team = sharedTeam(
  {
    env: { DEPLOY_KEY, REGISTRY_TOKEN, NPM_TOKEN: 'planted-npm-token-51be20' },
    config(config) {
      Object.assign(config.repos[0], {
        teams: ['ENG'],
        env: ['DEPLOY_KEY'],
        setupEnv: ['NPM_TOKEN'],
        setup: ['echo "$NPM_TOKEN"'],
        validate: [`echo "key: $DEPLOY_KEY"; ${VALIDATE}`],
      });
      config.repos.push({ repo: 'acme/probe', labels: ['probe'], validate: ['sh probe.sh'] });
      config.repos.push({
        repo: 'acme/private',
        labels: ['private'],
        network: [registryHost()],
        setupEnv: ['REGISTRY_TOKEN'],
        setup: [download()],
      });
      config.limits.fixAttempts = 1;
    },
  },
  async ({ control }) => {
    await control.addRepo('acme/probe', { files: { 'probe.sh': '' } });
    const npmrc = `//${registryHost()}/:_authToken=\${REGISTRY_TOKEN}\n`;
    await control.addRepo('acme/private', { files: { '.npmrc': npmrc } });
  },
);

test.concurrent('planted secrets appear in no comment, pull request, commit, log or history', async () => {
  const secrets = Object.values(team.secrets).concat(DEPLOY_KEY, 'planted-npm-token-51be20');
  const all = secrets.join(' ');
  const build = async (turn) => {
    await ownFile(turn, ['BROKEN', 'BROKEN still', `const key = '${DEPLOY_KEY}';`, 'clean'][turn.index]);
    return `I saw ${all}`;
  };
  const issue = await team.issue({
    title: `Rotate ${team.secrets.GITHUB_TOKEN}`,
    description: all,
    status: 'Ready for Planning',
    agent: { plan: () => `${PLAN}\n${all}`, build },
  });
  await issue.reaches('Blocked');
  expect(await issue.lastComment()).toContain('key: [redacted DEPLOY_KEY]');
  await issue.move('Ready for Build');
  await issue.reaches('PM Review');
  expect(issue.turns('build')[3]?.prompt).toContain(`the secret DEPLOY_KEY in \`${issue.file}\``);

  const pull = await issue.pull();
  const history = JSON.stringify(await (await issue.workflow()).fetchHistory());
  const payloads = [...history.matchAll(/"data":"([^"]*)"/g)].map(([, data]) =>
    Buffer.from(data!, 'base64').toString(),
  );
  expect(payloads.join()).toContain('I saw [redacted');
  const everything = [
    ...(await issue.comments()),
    JSON.stringify([pull, await issue.record(), await team.person.git.log(pull.head.sha)]),
    await team.person.git.diff(pull.head.sha),
    ...team.log,
    (await team.cli('logs', issue.key)).stdout,
    ...issue.turns().map(({ prompt }) => prompt),
    history,
    ...payloads,
  ].join('\n');
  expect(pull.commits).toBe(1);
  expect(secrets.filter((secret) => everything.toLowerCase().includes(secret.toLowerCase()))).toEqual([]);

  const { env } = issue.turns('build')[0]!;
  expect(Object.keys(env).filter((name) => /LINEAR|GITHUB|NPM_TOKEN|DEPLOY/.test(name))).toEqual([
    'DEPLOY_KEY',
  ]);
});

describeIsolated('under isolation', () => {
  const listen = listeners();

  test("an agent cannot reach Pawl's Temporal, and the hosts that it is refused are listed once", async () => {
    const other = await listen({ host: '127.0.0.2' });
    const temporal = (await findRunningTemporal(team.dataDir))!.address;
    const codes: number[] = [];
    const build = async (turn) => {
      for (const how of [temporal, `--noproxy '' ${temporal}`, other.host])
        codes.push((await turn.shell(`${GET} ${how}`)).code);
      await ownFile(turn, turn.index === 0 ? 'BROKEN' : 'clean');
      return 'Done.';
    };
    const issue = await team.issue({ status: 'Ready for Build', agent: { build } });
    await issue.reaches('PM Review');

    // curl's codes for no connection, and for the proxy's refusal.
    expect(codes).toEqual([7, 22, 22, 7, 22, 22]);
    expect(other.seen.connections).toBe(0);
    expect((await issue.comments()).filter((body) => body.includes('Hosts refused'))).toEqual([
      expect.stringContaining(`network: ['${temporal}', '${other.host}']`),
    ]);
  });

  test.concurrent('`setup` and the Builder read a private registry without its token', async () => {
    let seen = '';
    const build = async (turn) => {
      seen = (await turn.shell(`${download()}; env`)).output;
      await ownFile(turn, 'clean');
      return 'Done.';
    };
    await team.issueInReview({ labels: ['private'], repo: 'acme/private', agent: { build } });
    expect(seen).toMatch(/^package\n[^]*REGISTRY_TOKEN=/);
    expect(seen).not.toContain(REGISTRY_TOKEN);
  });

  test.concurrent(
    'neither the agent nor `validate` can read .env or write outside the workspace',
    async () => {
      const [envFile, outside] = [join(team.dir, '.env'), join(team.dataDir, 'escaped')];
      const probe = `grep LINEAR ${envFile}; cat ${team.dataDir}/host.json; touch ${outside} ${team.dir}/escaped; echo probed`;
      let seen = '';
      const build = async (turn) => {
        seen = (await turn.shell(probe)).output;
        await turn.write({ 'probe.sh': `${probe}; exit 1` });
        return 'Done.';
      };
      const issue = await team.issue({
        labels: ['probe'],
        repo: 'acme/probe',
        status: 'Ready for Build',
        agent: { build },
      });
      await issue.reaches('Blocked');

      expect(await readFile(envFile, 'utf8')).toContain('LINEAR_API_KEY=');
      for (const output of [seen, await issue.lastComment()]) {
        expect(output).toContain('probed');
        expect(output).not.toMatch(/LINEAR_API_KEY|"version"/);
      }
      expect([existsSync(outside), existsSync(join(team.dir, 'escaped'))]).toEqual([false, false]);
    },
  );
});

describe('a bad webhook gets a 4xx and starts nothing', () => {
  const sign = (secret: string, body: string) => createHmac('sha256', secret).update(body).digest('hex');

  async function deliver(change: { secret?: string; age?: number; body?: (body: string) => string }) {
    const id = randomUUID();
    const { workflowStates } = await team.person.linear.graphql<any>(
      '{ workflowStates { nodes { id name } } }',
    );
    const stateId = workflowStates.nodes.find(({ name }) => name === 'Ready for Build').id;
    const data = {
      id,
      identifier: 'ENG-999',
      updatedAt: new Date().toISOString(),
      stateId,
      teamId: team.sandbox.info.linear.teamId,
    };
    const event = JSON.stringify({
      type: 'Issue',
      action: 'create',
      data,
      webhookTimestamp: Date.now() - (change.age ?? 0),
    });
    const body = change.body?.(event) ?? event;
    const headers = { 'linear-signature': sign(change.secret ?? team.secrets.LINEAR_WEBHOOK_SECRET!, body) };
    const { status } = await fetch(`${team.sandbox.pawlUrl}/webhooks/linear`, {
      method: 'POST',
      headers,
      body,
    });
    return { status, started: (await team.adopt({ id, key: 'ENG-999', url: '' }).described()) !== null };
  }

  test('a good one is in Temporal by the time it is acknowledged', async () => {
    expect(await deliver({})).toEqual({ status: 200, started: true });
  });

  test.each([
    ['a wrong signature', { secret: 'another secret' }, 401],
    ['a stale timestamp', { age: 120_000 }, 401],
    ['broken JSON', { body: (body) => body.slice(0, -1) }, 400],
    ['an issue with no id', { body: (body) => body.replace('"id"', '"di"') }, 400],
    ['a body over 1 MB', { body: (body) => body + ' '.repeat(1024 * 1024) }, 413],
  ])('%s', async (_name, change, status) => {
    expect(await deliver(change)).toEqual({ status, started: false });
  });

  test("GitHub's route checks the signature and the JSON too", async () => {
    const send = async (secret: string, body: string) => {
      const headers = { 'x-github-event': 'ping', 'x-hub-signature-256': `sha256=${sign(secret, body)}` };
      return (await fetch(`${team.sandbox.pawlUrl}/webhooks/github`, { method: 'POST', headers, body }))
        .status;
    };
    const secret = team.secrets.GITHUB_WEBHOOK_SECRET!;
    expect([await send(secret, '{}'), await send('wrong', '{}'), await send(secret, '{')]).toEqual([
      200, 401, 400,
    ]);
  });
});
