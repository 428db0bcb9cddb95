import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cli, openCli } from '../support/run-cli.ts';

let cli: Cli;
beforeEach(async () => void (cli = await openCli()));
afterEach(() => cli.close());

const demo = (name: string) => cli.run(['demo', name, '--json']);

test("Prodify's demo improves the sample, with one step failing and then passing", async () => {
  const { code, stdout, stderr } = await demo('prodify');
  expect(stderr).toMatch(/share-total failed attempt 1[^]*share-total passed/);
  expect([code, JSON.parse(stdout).evaluation.result]).toEqual([0, 'PASS']);
}, 600_000);

test("hygiene's demo runs, even on a machine that cannot confine", async () => {
  await cli.write('broken/bwrap', '#!/bin/sh\nexit 1\n');
  await chmod(join(cli.dir, 'broken/bwrap'), 0o755);
  const env = { PATH: `${join(cli.dir, 'broken')}:${process.env.PATH}` };
  const { code, stdout, stderr } = await cli.run(['demo', 'hygiene', '--json'], { env });
  expect([code, stderr]).toEqual([0, expect.stringContaining('the scripted one runs unconfined')]);
  expect(JSON.parse(stdout).report).toMatchObject({ entries: { length: 4 }, rejected: { length: 1 } });
});

test("the plan's demo builds a project that works", async () => {
  const { stdout, stderr } = await demo('plan');
  expect(stderr).toMatch(/count: verification completed: failed[^]*count: completed/);
  expect(JSON.parse(stdout)).toMatchObject({
    result: { status: 'completed', file_count: 5 },
    printed: expect.stringMatching(/^the +###\nwheel +##\n/),
  });
});
