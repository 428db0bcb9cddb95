import { join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import { readReport } from '../../activities/hygiene/report/store.ts';
import type { Script } from '../../sandbox/model/index.ts';
import { plain } from '../output.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { type DemoOptions, onStage, writeFiles } from './stage.ts';

const RELEASING =
  'To release, merge to main and wait for the checks, then tag the commit and watch the deploy reach every region.';

/** A small repo whose docs have aged. */
const STALE_REPO: Readonly<Record<string, string>> = {
  'package.json': '{ "name": "shop", "scripts": { "test": "node --test" } }\n',
  'src/cart.js': 'export const total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n',
  'README.md':
    '# Shop\n\nStart with [the set-up guide](docs/install.md).\n\nSee [releasing](docs/releasing.md).\n',
  'AGENTS.md':
    '# Notes for agents\n\nPrices are whole cents.\n\nBefore each commit, run `npm run lint:all` and fix all that it finds.\n',
  'docs/setup.md': `# Set-up\n\nClone the repo, and run \`npm test\`.\n\n${RELEASING}\n`,
  'docs/releasing.md': `# Releasing\n\n${RELEASING}\n`,
  'docs/cart-plan.md': '# Plan: the cart\n\n- [x] Add up the prices\n- [x] Ship it\n',
};

const lines = (start_line: number, end_line: number): object => ({ start_line, end_line });

const PROPOSALS = [
  {
    path: 'README.md',
    category: { class: 'stale', subtype: 'broken-reference' },
    reason: 'The guide is now docs/setup.md.',
    exact_edit: {
      kind: 'replace-link',
      anchor: lines(3, 3),
      text: 'Start with [the set-up guide](docs/setup.md).',
    },
  },
  {
    path: 'docs/setup.md',
    category: { class: 'bloat', subtype: 'duplicate' },
    reason: 'docs/releasing.md says the same.',
    exact_edit: { kind: 'remove-duplicate', anchor: lines(4, 5) },
  },
  {
    path: 'docs/releasing.md',
    category: { class: 'bloat', subtype: 'duplicate' },
    reason: 'docs/setup.md says the same.',
    exact_edit: { kind: 'remove-duplicate', anchor: lines(2, 3) },
  },
  {
    path: 'AGENTS.md',
    category: { class: 'stale', subtype: 'contradicted' },
    reason: 'The repo has no lint script.',
    exact_edit: { kind: 'delete-range', anchor: lines(4, 5) },
  },
  {
    path: 'docs/cart-plan.md',
    category: { class: 'stale', subtype: 'completed-plan' },
    reason: 'Every task is done.',
    exact_edit: { kind: 'move-to-archive' },
  },
];

/** It asks to remove both copies of a paragraph, which code must catch. */
const staleDocsScript: Script = () => ({ tool: 'StructuredOutput', input: { proposals: PROPOSALS } });

export async function demo(options: DemoOptions): Promise<void> {
  const { live } = options;
  await onStage(staleDocsScript, options, async ({ dir, env, configPath, interrupted, write }) => {
    const repo = join(dir, 'shop');
    await writeFiles(repo, STALE_REPO);
    /** Runs the real command, and says whether it exited with 0. */
    const pawl = async (...args: string[]): Promise<boolean> => {
      write(`\n${pc.bold(`$ pawl hygiene ${args.join(' ')}`)}`);
      const how = { cwd: repo, env, extendEnv: false, cancelSignal: interrupted, reject: false } as const;
      const child = execa(process.execPath, [PAWL_BIN, 'hygiene', ...args, '--config', configPath], {
        ...how,
        stdin: 'ignore',
        all: true,
      });
      for await (const line of child.iterable({ from: 'all' })) write(line);
      if (interrupted.aborted) throw new Error('The demo was stopped.');
      return (await child).exitCode === 0;
    };

    const model = live ? 'live, on your key' : 'scripted. `--live` uses your own key';
    write(
      `${pc.bold('Pawl demo: doc hygiene')}\nPawl, Temporal and the Claude binary are real. The model is ${model}.`,
    );
    await pawl('check', '--scan-only');
    const report = (await pawl('check')) ? await readReport(repo) : null;
    if (report === null) throw new Error('The check wrote no report.');
    for (const { path, reason } of report.rejected) write(plain(`Rejected for ${path}: ${reason}`));

    const approvals = report.entries.flatMap(({ id, safety_tier }) =>
      safety_tier === 'confirm' ? ['--approve', id] : [],
    );
    await pawl('clean', '--dry-run', ...approvals);
    if (!(await pawl('clean', ...approvals))) throw new Error('The clean failed.');
    if (!(await pawl('check', '--scan-only'))) throw new Error('The docs still have a broken reference.');

    write(`\n${pc.green('✔')} The docs are cleaned, and a new scan finds no broken reference.`);
    return { result: { report }, kept: `The repo is in ${repo}.` };
  });
}
