import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SECTIONS } from '../../activities/prodify/artifacts/shortfalls.ts';
import { FRESH_STATE, type RunState } from '../../workflows/prodify/state.ts';
import type { Cli } from './run-cli.ts';

export const TEST =
  "const { test } = require('node:test');\nconst assert = require('assert');\ntest('adds', () => {\n  assert.equal(require('../src/add.js')(1, 2), 3);\n});\n";
export const REVIEW =
  '- PASS/FAIL: PASS\n- Architecture: 7\n- Maintainability: 7\n- Reliability: 7\n- Testability: 7\n## Remaining Issues\nNone.\n## Regressions\nNone.';

export function planOf(ids: string[], command = 'none') {
  const bullets = `- Description: Tidy\n- Files: src/**, test, package.json\n- Risk: low\n- Expected outcome: Tidier\n- Validation command: ${command}`;
  return `## Summary\nTidy.\n## Steps\n${ids.map((id) => `### Step ID: ${id}\n${bullets}`).join('\n')}`;
}

/** A repo, and an honest agent. `script` runs first in each turn, and may `reply(text)` in its place. */
export async function openShop(cli: Cli, { script = '', plan = planOf(['a']), config = {} } = {}) {
  const [repo, turnsFile] = [join(cli.dir, 'shop'), join(cli.root, 'turns')];
  await cli.write('shop/package.json', '{ "scripts": { "test": "node test/add.test.js" } }');
  await cli.write('shop/.gitignore', 'local/\n');
  await cli.write('shop/src/add.js', 'module.exports = (a, b) => a + b;\n');
  await cli.write('shop/test/add.test.js', TEST);
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=P', '-c', 'user.email=p@example.com', ...args], {
      cwd: repo,
      env: { PATH: process.env.PATH },
      encoding: 'utf8',
    }).trim();
  git('init', '-qb', 'main');
  git('add', '.');
  git('commit', '-qm', 'Start');
  const documents = Object.entries(SECTIONS).map(([task, titles]) => [
    task,
    titles.map((title) => `## ${title}\nNone.`).join('\n'),
  ]);
  const replies = {
    ...Object.fromEntries(documents),
    '04-plan': plan,
    '05-refactor': 'Done.',
    '06-validate': REVIEW,
  };
  await cli.useAgent(
    `import fs from 'node:fs';
    const { PAWL_TASK: task, PAWL_SUBJECT: step } = process.env;
    const prompt = fs.readFileSync(0, 'utf8');
    const reply = (text) => { fs.writeSync(1, text); process.exit(0); };
    const edit = (path, from, to) => fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(from, to));
    fs.appendFileSync(${JSON.stringify(turnsFile)}, task + '\\n');
    const nth = fs.readFileSync(${JSON.stringify(turnsFile)}, 'utf8').split(task).length - 1;
    ${script}
    if (task === '05-refactor') fs.appendFileSync('src/add.js', '// ' + step + '\\n');
    reply(${JSON.stringify(replies)}[task]);`,
    { agent: { isolation: 'off' }, ...config },
  );
  const pawl = async (command: string, ...flags: string[]) => {
    const { code, stdout, stderr } = await cli.run(['prodify', command, 'shop', '--json', ...flags]);
    return { code, stderr, ...(stdout === '' ? {} : JSON.parse(stdout)) };
  };
  return {
    git,
    pawl,
    /** Leaves a run that has its plan, which spares a test the first four turns. */
    async planned(text: string, later: Partial<RunState> = {}) {
      const state = { ...FRESH_STATE, last_completed_task: '04-plan', next_task: '05-refactor', ...later };
      await cli.write('shop/.prodify/artifacts/run_state.json', JSON.stringify(state));
      await cli.write('shop/.prodify/artifacts/refactor_plan.md', text);
    },
    turns: () => (existsSync(turnsFile) ? readFileSync(turnsFile, 'utf8').trim().split('\n') : []),
    artifact: ({ artifacts }: { artifacts: string }, name: string) =>
      readFileSync(join(artifacts, name), 'utf8'),
  };
}

export const QUICK = ['--validate', 'test -f src/add.js'];
