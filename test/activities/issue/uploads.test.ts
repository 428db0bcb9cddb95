import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { gatherUploads } from '../../../activities/issue/uploads.ts';
import { connectLinear } from '../../../activities/linear/api.ts';
import { createLinearUploads } from '../../../activities/linear/uploads.ts';
import { type Listener, listen, type Reply } from '../../../sandbox/http.ts';

const KEY = 'lin_api_dummy';
const TOO_LARGE = Buffer.alloc(20_000_001);
const reply = (status: number, body: Reply['body'] = '', headers = {}): Reply => ({ status, body, headers });

let linear: Listener;
let elsewhere: Listener;
let folder: string;
let calls: string[];

beforeAll(async () => {
  [linear, elsewhere] = await Promise.all([listen(), listen()]);
  const replies: Record<string, Reply> = {
    '/picture': reply(200, 'pixels', { 'content-type': 'image/png' }),
    '/gone': reply(404),
    '/down': reply(503),
    '/large': reply(200, TOO_LARGE, { 'content-length': String(TOO_LARGE.length) }),
    '/large-unannounced': reply(200, TOO_LARGE),
    '/moved-away': reply(302, '', { location: `${elsewhere.url}/signed` }),
  };
  for (const [name, server] of Object.entries({ linear, elsewhere })) {
    server.serve(async ({ url, headers }) => {
      calls.push(`${name} ${url.pathname} ${headers.authorization ?? 'without a key'}`);
      return replies[url.pathname] ?? reply(200, `from ${name}`);
    });
  }
});
afterAll(() => Promise.all([linear.close(), elsewhere.close()]));
beforeEach(async () => {
  calls = [];
  folder = await mkdtemp(join(tmpdir(), 'pawl-uploads-'));
});
afterEach(() => rm(folder, { recursive: true }));

function uploadsAt(url: string) {
  const config = { linear: { apiUrl: linear.url }, env: { LINEAR_API_KEY: KEY }, envFile: '.env' };
  return createLinearUploads(url, connectLinear(config));
}

async function gather(text: string, options = {}): Promise<any[]> {
  const uploads = uploadsAt(linear.url);
  const order = {
    texts: [text.replaceAll('@', linear.url)],
    folder,
    patient: false,
    signal: new AbortController().signal,
  };
  return (await gatherUploads(uploads, { ...order, ...options }))?.files ?? [];
}

test('images, links, references, HTML and bare URLs are each fetched once, under a safe name', async () => {
  const text = `![](<@/picture>) [../../my notes.txt](@/notes?signature=1) and @/bare. <img src="@/html">
    [again](@/picture#top) [log][1] \`@/example\`\n\n[1]: @/reference`;
  const files = await gather(text);
  expect(files.map(({ path }) => basename(path).slice(13))).toEqual([
    'picture.png',
    '.._.._my_notes.txt',
    'bare',
    'html',
    'log',
  ]);
  expect(files.every(({ path }) => dirname(path) === folder)).toBe(true);
  expect(await readFile(files[0].path, 'utf8')).toBe('pixels');

  expect(await gather(text)).toEqual(files);
  expect(calls).toHaveLength(5);
});

test('the key goes to the upload host alone, and not along a redirect', async () => {
  const [file, ...others] = await gather(
    `@/moved-away ![other](${elsewhere.url}/picture) ![](${elsewhere.url}/?@/picture)`,
  );
  expect(calls).toEqual([`linear /moved-away ${KEY}`, 'elsewhere /signed without a key']);
  expect([await readFile(file.path, 'utf8'), others]).toEqual(['from elsewhere', []]);
});

test('an upload host without https is refused', () => {
  expect(() => uploadsAt('http://uploads.invalid')).toThrow(/only over https/);
});

test('a file that is missing, too large or not sent is named, and nothing of it is stored', async () => {
  const files = await gather('[a](@/gone) [b](@/large) [c](@/large-unannounced) [d](@/down)');
  expect(files.map(({ name, problem }) => `${name}: ${problem}`)).toEqual([
    'a: it is missing, or Linear refused it',
    'b: it is larger than 20 MB',
    'c: it is larger than 20 MB',
    'd: Linear did not send it (HTTP 503)',
  ]);
  expect(await readdir(folder)).toEqual([]);
});

test('an outage is first waited out', async () => {
  await expect(gather('@/down', { patient: true })).rejects.toMatchObject({ type: 'Transient' });
});

test('files past the twentieth are named and not fetched, and one whose link was removed is deleted', async () => {
  const files = await gather(Array.from({ length: 21 }, (_, index) => `@/${index}`).join(' '));
  expect([calls.length, files[20].problem]).toEqual([20, 'only 20 files are fetched']);
  await gather('@/3');
  expect(await readdir(folder)).toEqual([basename(files[3].path)]);
});

test('for an agent in the cloud nothing is fetched', async () => {
  const [file] = await gather('@/picture', { folder: null });
  expect([file.problem, calls]).toEqual(['files cannot be handed to an agent in the cloud', []]);
});
