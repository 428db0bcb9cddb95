import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isRunning } from '../../activities/process/identity.ts';
import { startSandbox } from '../../sandbox/index.ts';
import { liveServerRecord } from '../../workers/temporal/running.ts';
import { startTestTemporal } from '../support/temporal.ts';
import { bundleSample, openSample, type Sample } from '../client/runs/sample.ts';

let bundle: string;
let pawl: Sample;
beforeAll(async () => {
  bundle = await bundleSample();
});
beforeEach(async () => {
  pawl = await openSample(bundle);
});
afterEach(() => pawl.close());

async function runningAgent() {
  const folder = join(pawl.dataDir, 'agents', 'running');
  const [name] = (await readdir(folder)).filter((entry) => entry.endsWith('.json'));
  return JSON.parse(await readFile(join(folder, name!), 'utf8')).agent;
}

test('after kill -9, cancel ends the agent that was left, and the same command goes on', async () => {
  await pawl.configure({ agent: { isolation: 'off' } });
  const id = pawl.idOf('shop', 'one', 'hold');
  const first = pawl.start('shop', 'one', 'hold');
  await pawl.holding('shop');
  const agent = await runningAgent();
  await first.kill();
  expect(await pawl.json('status', id)).toMatchObject({ status: 'stopped', detail: 'At hold.' });
  expect(await isRunning(agent)).toBe(true);
  await pawl.run(['cancel', id]);
  expect(await isRunning(agent)).toBe(false);

  await pawl.letGo('shop');
  expect(await pawl.start('shop', 'one', 'hold').ended).toMatchObject({
    code: 0,
    stdout: '["did one","did hold"]',
  });
  expect(pawl.calls('shop')).toEqual(['one', 'hold', 'hold']);
  expect(pawl.hasServer()).toBe(false);
});

test("a run outlives its server's death and the loss of its database, with no finished turn redone", async () => {
  const first = pawl.start('shop', 'one', 'hold');
  await pawl.holding('shop');
  const agent = await runningAgent();
  process.kill((await liveServerRecord(pawl.dataDir))!.process.pid, 'SIGKILL');
  expect(await first.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Temporal server ended'),
  });
  expect(await isRunning(agent)).toBe(false);

  await rm(join(pawl.dataDir, 'temporal'), { recursive: true });
  await pawl.letGo('shop');
  expect(await pawl.start('shop', 'one', 'hold').ended).toMatchObject({ code: 0 });
  expect(pawl.calls('shop')).toEqual(['one', 'hold', 'hold']);
});

test('the same run twice is refused; two runs share a server, and the last to end stops it', async () => {
  const shop = pawl.start('shop', 'hold');
  await pawl.holding('shop');
  expect(await pawl.start('./shop/', 'hold').ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is running already'),
  });

  const blog = pawl.start('blog', 'hold', 'two');
  await pawl.holding('blog');
  expect(await shop.kill('SIGINT')).toMatchObject({ code: 1, stderr: expect.stringContaining('is stopped') });
  await pawl.letGo('blog');
  expect(await blog.ended).toMatchObject({ code: 0, stdout: '["did hold","did two"]' });
  expect(pawl.calls('shop')).toEqual(['hold']);
  expect(pawl.hasServer()).toBe(false);
});

test('`pawl up` can come and go while a run is under way', async () => {
  const sandbox = await startSandbox({ dir: join(pawl.root, 'sandbox') });
  try {
    const config = (await readFile(sandbox.configPath, 'utf8')).replace(/^dataDir:.*$/m, '');
    await pawl.write(sandbox.configPath, `${config}\ndataDir: ${pawl.dataDir}\n`);
    const shop = pawl.start('shop', 'hold');
    await pawl.holding('shop');
    const up = pawl.spawn(['up', '--config', sandbox.configPath]);
    await up.printed('Pawl is ready');
    expect(await pawl.start('blog', 'one').ended).toMatchObject({ code: 0 });
    expect(await up.kill('SIGINT')).toMatchObject({ code: 0 });

    await pawl.letGo('shop');
    expect(await shop.ended).toMatchObject({ code: 0 });
    expect(pawl.calls('shop')).toEqual(['hold']);
    expect(pawl.hasServer()).toBe(false);
  } finally {
    await sandbox.close();
  }
});

test('one process runs several, in a row and side by side, and a run that ended starts afresh', async () => {
  const { code, stdout, stderr } = await pawl.start('shop', 'one', '--twice', 'blog').ended;
  expect({ code, stdout }).toEqual({ code: 0, stdout: '[["did one"],["did one"],["did one"]]' });
  expect(stderr.match(/Finished one/g)).toHaveLength(3);
  expect([pawl.calls('shop'), pawl.calls('blog')]).toEqual([['one', 'one'], ['one']]);
});

test('on the server at temporal.address, each kind of fault is told in plain words', async () => {
  const temporal = await startTestTemporal();
  try {
    await pawl.configure({ temporal: { address: temporal.address }, agent: { isolation: 'off' } });
    const id = pawl.idOf('shop', 'shaky', 'refused');
    expect(await pawl.start('shop', 'shaky', 'refused').ended).toEqual({
      code: 1,
      stdout: '',
      stderr: `Try 1 failed: The line is busy.\nBegan shaky\nFinished shaky\n${id} failed: The key is wrong. Correct it.`,
    });
    expect(await pawl.json('status', id)).toMatchObject({
      status: 'failed',
      detail: 'The key is wrong. Correct it.',
    });
    expect(await pawl.start('shop', 'bug').ended).toMatchObject({
      code: 1,
      stderr: `${pawl.idOf('shop', 'bug')} failed: The workflow has a bug.`,
    });
    expect(pawl.hasServer()).toBe(false);
  } finally {
    await temporal.stop();
  }
});

test('a run that another version began says so, and then starts afresh', async () => {
  const first = pawl.start('shop', 'hold');
  await pawl.holding('shop');
  await first.kill('SIGINT');
  await pawl.write(pawl.bundlePath, bundle.replaceAll('.takeStep(', '.takeOtherStep('));
  await pawl.letGo('shop');
  expect(await pawl.start('shop', 'hold').ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Another version of Pawl'),
  });
  await pawl.write(pawl.bundlePath, bundle);
  expect(await pawl.start('shop', 'hold').ended).toMatchObject({ code: 0 });
});
