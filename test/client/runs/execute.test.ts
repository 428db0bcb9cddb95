import { bundleSample, openSample, type Sample } from './sample.ts';

let bundle: string;
let pawl: Sample;
beforeAll(async () => {
  bundle = await bundleSample();
});
beforeEach(async () => {
  pawl = await openSample(bundle);
});
afterEach(() => pawl.close());

test('after Ctrl-C the same command goes on, and repeats neither a finished step nor an event', async () => {
  const first = pawl.start('shop', 'one', 'hold', 'two');
  await pawl.holding('shop');
  expect(await first.kill('SIGINT')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The same command goes on'),
  });
  expect(pawl.hasServer()).toBe(false);

  await pawl.letGo('shop');
  const second = await pawl.start('shop', 'one', 'hold', 'two').ended;
  expect(second).toMatchObject({ code: 0, stdout: '["did one","did hold","did two"]' });
  expect(second.stderr.match(/^(Began|Finished) .*/gm)).toEqual([
    'Finished hold',
    'Began two',
    'Finished two',
  ]);
  expect(pawl.calls('shop')).toEqual(['one', 'hold', 'hold', 'two']);
});
