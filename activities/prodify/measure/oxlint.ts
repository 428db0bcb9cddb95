import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, extname, join } from 'node:path';
import { z } from 'zod';
import { permanent } from '../../failures.ts';
import { runProcess } from '../../process/run-process.ts';
import {
  type Analyser,
  type Finding,
  type FunctionSizes,
  PLAIN_COMPLEXITY,
  PLAIN_STATEMENTS,
  sizesFrom,
} from './functions.ts';

const TIMEOUT_MS = 5 * 60_000;
const CONFIG = {
  plugins: [],
  categories: { correctness: 'off' },
  rules: {
    complexity: ['warn', { max: PLAIN_COMPLEXITY }],
    'max-statements': ['warn', { max: PLAIN_STATEMENTS }],
  },
};
const MEASURES: Readonly<Record<string, keyof FunctionSizes>> = {
  'eslint(complexity)': 'complexity',
  'eslint(max-statements)': 'statements',
};
const FIGURE = /(\d+)\)?\. Maximum allowed/;

const reportSchema = z.object({
  diagnostics: z.array(z.object({ filename: z.string(), code: z.string().default(''), message: z.string() })),
});

/** It sees numbered copies in a folder of their own, so no config, plugin or ignore file of the repo's is loaded. */
export const oxlint: Analyser = {
  name: 'oxlint',
  reads: /\.[cm]?[jt]sx?$/,

  async analyse(sources, signal) {
    const copies = sources.map((source, at) => ({ ...source, name: `${at}${extname(source.path)}` }));
    const findings = new Map<string, Finding[]>(copies.map(({ name }) => [name, []]));
    const folder = await mkdtemp(join(tmpdir(), 'pawl-measure-'));
    try {
      await writeFile(join(folder, 'rules.json'), JSON.stringify(CONFIG));
      // A comment could switch a rule off.
      for (const { name, text } of copies)
        await writeFile(join(folder, name), text.replaceAll('lint-disable', 'lint_disable'));
      for (const { filename, code, message } of await lint(folder, signal))
        findings.get(filename)?.push({ measure: MEASURES[code] ?? null, message });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
    return new Map(
      copies.flatMap(({ path, name }) => {
        const sizes = sizesFrom(findings.get(name) ?? [], FIGURE);
        return sizes === null ? [] : [[path, sizes] as const];
      }),
    );
  },
};

async function lint(cwd: string, signal: AbortSignal): Promise<z.output<typeof reportSchema>['diagnostics']> {
  const program = join(dirname(createRequire(import.meta.url).resolve('oxlint/package.json')), 'bin/oxlint');
  const flags = ['--config=rules.json', '--disable-nested-config', '--no-ignore', '--format=json'];
  const output = { stdout: '', stderr: '' };
  const { outcome } = await runProcess({
    argv: [process.execPath, program, ...flags],
    cwd,
    env: {},
    signal,
    timeoutMs: TIMEOUT_MS,
    onOutput: (stream, text) => void (output[stream] += text),
  });
  try {
    return reportSchema.parse(JSON.parse(output.stdout)).diagnostics;
  } catch {
    const said = (output.stderr || output.stdout).slice(0, 500);
    throw permanent(
      `oxlint gave no report (${outcome.replace('_', ' ')}). Install Pawl again. It said: ${said}`,
    );
  }
}
