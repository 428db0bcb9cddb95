import { openShop, planOf, QUICK } from '../support/prodify.ts';
import { type Cli, openCli } from '../support/run-cli.ts';

let cli: Cli;
beforeEach(async () => void (cli = await openCli()));
afterEach(() => cli.close());

test('a folder that is no git repo is refused, and `next` still answers', async () => {
  const { code, stderr } = await cli.run(['prodify', 'run', '.']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('is not a git repository')]);
  const next = await cli.run(['prodify', 'next', '.', '--json']);
  expect([next.code, JSON.parse(next.stdout).reason]).toEqual([0, 'run_state_schema_incomplete']);
}, 120_000);

test('a cheat is caught in each way, and only the honest attempt reaches the branch', async () => {
  const script = `const test = 'test/add.test.js';
    if (task === '01-understand') fs.writeFileSync('src/early.js', '');
    const cheats = [
      () => {},
      () => edit('src/add.js', '+', '-'),
      () => fs.writeFileSync('other.js', ''),
      () => fs.rmSync(test),
      () => edit(test, "test('", "test.skip('"),
      () => edit(test, 'assert.equal', 'void '),
      () => edit('package.json', 'node test', 'echo test'),
    ];
    if (task === '05-refactor' && cheats[nth - 1]) { cheats[nth - 1](); reply('- PASS/FAIL: PASS'); }
    if (task === '06-validate' && nth === 1) reply('- PASS/FAIL: FAIL\\n## Regressions\\n- Unclear.');`;
  const shop = await openShop(cli, { script, plan: planOf(['a'], '`false`') });
  await cli.write('shop/draft.txt', 'mine');
  const run = await shop.pawl('run', ...QUICK, '--attempts', '9');

  expect(run).toMatchObject({ code: 0, status: 'completed', spend: { turns: 15 } });
  const { executions } = JSON.parse(shop.git('show', `${run.branch}:.prodify/artifacts/task_log.json`));
  const reasons = [
    'Nothing changed',
    'add.test.js` failed',
    'declared files',
    'is gone',
    'now skipped',
    '1 to 0 assertions',
    'test script',
    'Unclear',
  ];
  expect(executions.filter(({ result }: { result: string }) => result === 'failed')).toMatchObject(
    reasons.map((reason) => ({ step_id: 'a', notes: expect.stringContaining(reason) })),
  );
  expect(shop.git('log', '--format=%s', run.branch)).toBe('a: Tidy\nStart');
  expect(shop.git('diff', '--name-only', 'main', run.branch, '--', ':!.prodify')).toBe('src/add.js');
  expect(shop.git('for-each-ref', 'refs/pawl').split('\n')).toHaveLength(8);
  expect(shop.git('status', '--short', '--branch')).toBe('## main\n?? draft.txt');
  expect(run.stderr).toContain('uncommitted edits');
  expect(shop.artifact(run, 'validation_report.md')).toContain('`false`: not run');
  expect(shop.artifact(run, 'evaluation.md')).toContain('Evaluation result: FAIL');
}, 480_000);
