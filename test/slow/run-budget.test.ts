import { openShop, planOf, QUICK } from '../support/prodify.ts';
import { type Cli, openCli } from '../support/run-cli.ts';

let cli: Cli;
beforeEach(async () => void (cli = await openCli()));
afterEach(() => cli.close());

test('a run has one ledger for life, and only a grant adds to it', async () => {
  const shop = await openShop(cli, { config: { budget: { turns: 1 } } });
  await shop.planned(planOf(['a', 'b']));
  const { run_id: id, detail } = await shop.pawl('run', ...QUICK);
  expect(detail).toContain(`\`pawl grant ${id}\` grants more`);
  expect(await shop.pawl('resume')).toMatchObject({
    code: 1,
    detail: expect.stringContaining('budget of 1 turn'),
  });
  expect(shop.turns()).toEqual(['05-refactor']);

  expect(JSON.parse((await cli.run(['grant', id, '--json'])).stdout)).toMatchObject({
    id,
    spend: { turns: 1 },
  });
  expect((await shop.pawl('resume')).detail).toMatch(/Spend in all: .*2 turns/);
  const run = await shop.pawl('resume', '--grant');
  expect(shop.turns()).toEqual(['05-refactor', '06-validate', '05-refactor']);
  expect(shop.artifact(run, 'task_log.json')).toContain('More budget is granted.');
  expect(await cli.run(['grant', 'ENG-1'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('out of Blocked'),
  });
}, 600_000);
