import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { allowlist, authorityOf, isPublic, parseTarget } from '../../../activities/network/allowlist.ts';
import { createProxy, type ProxySettings } from '../../../activities/network/proxy.ts';
import { upstreamFor } from '../../../activities/network/upstream.ts';
import { type ListeningPort, openPort } from '../../../activities/process/open-port.ts';
import { hostsSchema } from '../../../config/network.ts';
import { listeners } from './listener.ts';

const listen = listeners();
let door: ListeningPort | undefined;
afterEach(() => door?.close());

/** Every name leads to this machine's loopback. */
async function proxyFor(hosts: string[], more: Partial<ProxySettings> = {}) {
  const [refused, lookedUp] = [[] as string[], [] as string[]];
  const lookup = async (host: string) => (lookedUp.push(host), [{ address: '127.0.0.1', family: 4 }]);
  const onRefused = (target) => refused.push(authorityOf(target));
  door = await openPort({ kind: 'none' }, createProxy({ hosts, env: {}, onRefused, lookup, ...more }));
  const via = { host: '127.0.0.1', port: door.port, agent: false };
  return {
    refused,
    lookedUp,
    async send(url: string, body = '', headers = {}) {
      const sent = request({ ...via, method: 'POST', path: url, headers }).end(body);
      const [reply] = (await once(sent, 'response')) as [IncomingMessage];
      return `${reply.statusCode} ${await text(reply)}`.trim();
    },
    async tunnel(authority: string) {
      const sent = request({ ...via, method: 'CONNECT', path: authority }).end();
      const [reply, socket] = (await once(sent, 'connect')) as [IncomingMessage, Socket];
      return { status: reply.statusCode, socket };
    },
  };
}

const getThrough = (socket: Socket) => (socket.write('GET / HTTP/1.0\r\n\r\n'), text(socket));

test.each([
  ['api.example.com', 'API.example.com.:8443', 'anywhere'],
  ['api.example.com:443', 'api.example.com:22', 'refused'],
  ['example.com', 'api.example.com:443', 'refused'],
  ['*.example.com', 'a.b.example.com:443', 'public'],
  ['*.example.com', 'example.com:443', 'refused'],
  ['*.example.com', 'badexample.com:443', 'refused'],
  ['*.example.com', 'a.example.com.evil.test:443', 'refused'],
  ['*:443', 'example.com:443', 'public'],
  ['bücher.example', 'xn--bcher-kva.example:443', 'anywhere'],
  ['localhost:5432', '[::1]:5432', 'anywhere'],
  ['localhost:5432', '127.0.0.1:7233', 'refused'],
])('the pattern %s, asked for %s: %s', (pattern, target, reach) => {
  expect(allowlist(hostsSchema.parse(pattern))(parseTarget(target)!)).toBe(reach);
});

test.each([
  'https://a.com',
  'a.com/path',
  'a.*.com',
  '*a.com',
  'a.com:0',
  'a.com:70000',
  'u@a.com',
  '*.1.2.3.4',
  '10.0.0.0/8',
])('the config refuses the host %s', (pattern) =>
  expect(hostsSchema.safeParse(pattern).error?.message).toContain('must be a host'),
);

test('private, link-local and loopback addresses are known in every spelling', () => {
  const local = [
    '10.1.2.3',
    '172.31.0.1',
    '192.168.1.1',
    '169.254.1.1',
    '100.64.0.1',
    '0.0.0.0',
    '127.0.0.2',
  ];
  const all = [
    ...local,
    '::',
    '::1',
    '::ffff:10.0.0.1',
    '::ffff:7f00:1',
    'fd00::1',
    'fe80::1',
    '64:ff9b::a00:1',
  ];
  expect([...all, '203.0.113.1', '2001:db8::1'].filter(isPublic)).toEqual(['203.0.113.1', '2001:db8::1']);
});

test('a named host is reached by HTTP and by CONNECT, and only under its own name', async () => {
  const { port, seen } = await listen({}, (asked, reply) => asked.pipe(reply));
  const proxy = await proxyFor(['shop.test']);
  const body = 'x'.repeat(3_000_000);
  const headers = { host: 'other.test', 'proxy-authorization': 'mine' };
  expect(await proxy.send(`http://shop.test:${port}/a?b`, body, headers)).toHaveLength(body.length + 4);
  expect(seen.requests[0]).toMatchObject({ url: '/a?b', headers: { host: `shop.test:${port}` } });
  expect(seen.requests[0]!.headers).not.toHaveProperty('proxy-authorization');
  expect(await getThrough((await proxy.tunnel(`shop.test:${port}`)).socket)).toContain('200 OK');
  expect(proxy.lookedUp).toEqual(['shop.test', 'shop.test']);
});

test('another host is refused before it is looked up, and a wildcard does not lead to a private address', async () => {
  const { port, seen } = await listen();
  const proxy = await proxyFor(['*.shop.test']);
  expect(await proxy.send(`http://other.test:${port}/`)).toMatch(/^403 .*other.test.*does not allow/);
  expect((await proxy.tunnel(`other.test:${port}`)).status).toBe(403);
  expect(await proxy.send(`http://db.shop.test:${port}/`)).toMatch(/^403 .*private.*by name/);
  expect((await proxy.tunnel(`db.shop.test:${port}`)).status).toBe(403);
  expect(new Set(proxy.lookedUp)).toEqual(new Set(['db.shop.test']));
  expect(proxy.refused).toHaveLength(4);
  expect(seen.connections).toBe(0);
});

test.each([
  ['shop.test', true],
  ['other.test', false],
  ['', false],
])('a TLS handshake for %j in a tunnel to shop.test is passed on: %s', async (servername, isPassed) => {
  const { port, server } = await listen();
  let heard = false;
  server.on('clientError', (_error, socket) => ((heard = true), socket.destroy()));
  const proxy = await proxyFor(['shop.test']);
  const { socket } = await proxy.tunnel(`shop.test:${port}`);
  await once(connectTls({ socket, servername }), 'error');
  expect(heard).toBe(isPassed);
  expect(proxy.refused).toEqual(servername === 'other.test' ? [`other.test:${port}`] : []);
});

test('bad requests and dead hosts get an answer, and the proxy goes on', async () => {
  const [dead, rude] = [await listen(), await listen({}, (asked) => asked.socket.destroy())];
  dead.server.close();
  const proxy = await proxyFor(['shop.test']);
  expect(await proxy.send('/')).toMatch(/^400/);
  expect((await proxy.tunnel('shop.test')).status).toBe(400);
  expect((await proxy.tunnel(`shop.test:${dead.port}`)).status).toBe(502);
  expect(await proxy.send(`http://shop.test:${dead.port}/`)).toMatch(/^502 .*ECONNREFUSED/);
  expect(await proxy.send(`http://shop.test:${rude.port}/`)).toMatch(/^502/);
});

test("allowed hosts go through the machine's own proxy, with its password", async () => {
  const [site, company] = [await listen(), await listen({}, (asked, reply) => reply.end(asked.url))];
  company.server.on('connect', (asked, client) => {
    company.seen.requests.push(asked);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(site.port, '127.0.0.1')).pipe(client);
  });
  const url = `http://me:p%40ss@${company.host}`;
  const proxy = await proxyFor(['shop.test'], { env: { HTTP_PROXY: url, https_proxy: url } });
  expect(await proxy.send('http://shop.test/a')).toBe('200 http://shop.test/a');
  expect(await getThrough((await proxy.tunnel('shop.test:443')).socket)).toContain('reached');
  expect((await proxy.tunnel('other.test:443')).status).toBe(403);
  const password = `Basic ${btoa('me:p@ss')}`;
  expect(company.seen.requests.map(({ headers }) => headers['proxy-authorization'])).toEqual([
    password,
    password,
  ]);
});

test.each([
  ['.corp.test', 'npm.corp.test:443', false],
  ['a.test, corp.test:443', 'corp.test:443', false],
  ['10.0.0.0/8', '10.1.1.1:443', false],
  ['', 'localhost:4873', false],
  ['corp.test', 'notcorp.test:443', true],
])("with NO_PROXY=%s, %s takes the machine's proxy: %s", (NO_PROXY, target, isProxied) => {
  const env = { HTTPS_PROXY: '127.0.0.1:3128', NO_PROXY };
  expect(upstreamFor(env, 'https', parseTarget(target)!) !== null).toBe(isProxied);
});
