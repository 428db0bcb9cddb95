import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { push } from '../../../activities/workspace/push.ts';
import { commit, createProject, git, SECRET, signal } from './project.ts';

const BASIC = Buffer.from(`x-access-token:${SECRET}`).toString('base64');

async function projectOverHttp() {
  const project = createProject();
  const state = { status: 200, fetches: 0, loseReply: false };
  const server = createServer((request, response) => {
    if (request.headers.authorization !== `Basic ${BASIC}`) return void response.writeHead(401).end();
    if (state.status !== 200) return void response.writeHead(state.status, { location: '/moved' }).end();
    const [path, query = ''] = request.url!.split('?');
    if (query === 'service=git-upload-pack') state.fetches += 1;
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: project.root,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'pawl',
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      PATH_INFO: path,
      QUERY_STRING: query,
    };
    const backend = spawn('git', ['http-backend'], { env });
    request.pipe(backend.stdin).on('error', () => {});
    void buffer(backend.stdout).then((reply) => {
      if (state.loseReply && path.endsWith('receive-pack')) return void response.destroy();
      const split = reply.indexOf('\r\n\r\n');
      response.setHeader('content-type', /Content-Type: (.*)/.exec(reply.toString('latin1', 0, split))![1]);
      response.end(reply.subarray(split + 4));
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/shop.git`;
  return { ...project, state, server, source: { name: 'acme/shop', url, token: async () => SECRET } };
}

test('the token is stored nowhere, waiting fetches are shared, and a lost reply is safe', async () => {
  const { ensure, source, state, server, dataDir, remote } = await projectOverHttp();
  const [workspace] = await Promise.all(['1', '2', '3', '4'].map((id) => ensure({ id, source })));
  expect(state.fetches).toBeLessThanOrEqual(2);

  const { head } = await commit(workspace, { 'b.txt': 'b' });
  state.loseReply = true;
  await expect(push(workspace, source, head, signal)).rejects.toMatchObject({ type: 'Transient' });
  state.loseReply = false;
  expect(await push(workspace, source, head, signal)).toEqual({ outcome: 'pushed' });
  expect(git(remote, 'rev-parse', 'eng-1')).toBe(head);
  expect(spawnSync('grep', ['-rF', '-e', SECRET, '-e', BASIC, dataDir]).status).toBe(1);
  server.close();
});

test('faults of the network are transient, and faults of the set-up are permanent', async () => {
  const { ensure, source, state, server } = await projectOverHttp();
  await expect(ensure({ source: { ...source, token: async () => 'wrong' } })).rejects.toMatchObject({
    type: 'Permanent',
    message: expect.stringContaining('Check that the token is valid'),
  });
  const types = { 301: 'Permanent', 403: 'Permanent', 404: 'Permanent', 429: 'Transient', 502: 'Transient' };
  for (const [status, type] of Object.entries(types)) {
    state.status = Number(status);
    await expect(ensure({ source })).rejects.toMatchObject({ type });
  }
  server.removeAllListeners('request').on('connection', (socket) => socket.destroy());
  await expect(ensure({ source })).rejects.toMatchObject({ type: 'Transient' });
  server.close();
});
